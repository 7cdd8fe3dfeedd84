"""The schema, and a class for each table."""
