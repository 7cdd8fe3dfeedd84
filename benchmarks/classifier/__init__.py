"""How well the tuned classifier ranks posts and whom it hits, on what it was neither fitted nor tuned on."""
