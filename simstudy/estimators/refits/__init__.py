"""Refits: what is done with a selector's fit after it has chosen its columns."""
