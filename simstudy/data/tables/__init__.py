"""A user's table, from a file to a matrix of numbers. Start at `reader.py`."""
