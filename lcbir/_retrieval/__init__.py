"""From marks to a ranking: prepared descriptors, the methods, and highlights."""
