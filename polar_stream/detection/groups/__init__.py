"""Accounts that act together. The rules are fixed, so their alerts have no p; see docs/groups.md."""
