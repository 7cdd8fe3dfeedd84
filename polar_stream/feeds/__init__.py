"""Bytes to posts: files, records and Kafka."""
