"""Getting images into a collection and out of it: scanning, feature extraction and upkeep.

`add` runs an indexing from start to end, and is the place to begin reading.
"""
