"""A batch's way into the store: open, prepare outside the lock, commit."""
