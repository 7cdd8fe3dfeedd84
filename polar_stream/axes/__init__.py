"""Poles to directions, and the reference that scores are centred on."""
