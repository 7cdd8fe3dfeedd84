"""One kind of axis a file. The file's name is the `kind` in an axis file; nothing else registers it."""
