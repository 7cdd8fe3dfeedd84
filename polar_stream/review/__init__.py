"""Lookups, evidence and verdicts, for every interface."""
