"""A table of three bags, and what it must be read as."""

CLEAN = "1,1,0.5,2\n1,1,1.5,3\n0,2,-1,4\n0,3,0,1250.5\n"
BAGS = [[[0.5, 2], [1.5, 3]], [[-1, 4]], [[0, 1250.5]]]
LABELS = [1, 0, 0]
