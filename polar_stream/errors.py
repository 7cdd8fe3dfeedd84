"""The one exception that users are meant to read."""


class PolarError(Exception):
    """A fault in the input, the settings or the surroundings. The message names the cause and the way out."""
