"""POLAR's batch method (Bento et al. 2026, arXiv:2603.15950), with a blank token as its control."""
