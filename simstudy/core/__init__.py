"""What every stage shares: errors, names, limits, components, random streams and users' files."""
