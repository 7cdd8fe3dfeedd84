"""One record, of whatever format, to a post."""
