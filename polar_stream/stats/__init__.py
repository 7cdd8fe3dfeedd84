"""Statistics, free of models and storage."""
