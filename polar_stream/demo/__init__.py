"""A small synthetic feed, and the run that shows what the monitor finds in it."""
