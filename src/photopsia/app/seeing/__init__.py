"""The commands that simulate what a person would see."""
