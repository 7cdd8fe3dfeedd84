"""Bytes to posts: files, platforms' records, Kafka and Jetstream."""
