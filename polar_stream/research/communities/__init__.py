"""Rank communities on a social axis from their text (Demarco et al., after Waller and Anderson 2021)."""
