"""Tables for researchers."""
