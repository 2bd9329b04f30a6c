"""Rules that choose the penalty."""
