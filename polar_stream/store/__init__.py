"""The SQL store, which holds all state."""
