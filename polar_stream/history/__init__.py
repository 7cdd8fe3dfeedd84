"""What is learnt from an operator's past posts: new axes, the reference, floors, and what settings would have done."""
