"""`polar-stream report`."""

import click

COMMANDS: list[click.Command] = []
