"""The recipes of the built-in reference and axes."""
