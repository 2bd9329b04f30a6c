"""Users' own code: finding it, hashing it, carrying it to workers, and calling it."""
