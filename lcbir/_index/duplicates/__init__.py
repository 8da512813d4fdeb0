"""Photos that show the same thing: near-duplicates, and the frames of a burst."""
