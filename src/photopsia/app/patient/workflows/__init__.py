"""A file for each command: read, compute, and return a result that can save itself."""
