"""Photos, videos, cones, study files, checkpoints and networks on disk."""
