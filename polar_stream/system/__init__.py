"""The process and its host: threads, temporary and private files, TLS."""
