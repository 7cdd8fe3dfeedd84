"""A researcher's commands."""

import click

COMMANDS: list[click.Command] = []
