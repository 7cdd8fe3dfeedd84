"""Files that are still being written, across rotations and restarts."""
