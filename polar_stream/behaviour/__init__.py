"""How an author posts, whatever they say: the third view, which needs no model."""
