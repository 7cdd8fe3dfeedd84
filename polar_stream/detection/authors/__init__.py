"""The sequential test of each author."""
