"""Post scores to alerts: what is kept of each author, and the tests that run on it."""
