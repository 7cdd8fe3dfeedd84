"""Communities' vectors, and their places on an axis between seed communities."""
