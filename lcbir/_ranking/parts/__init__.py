"""Ranking by each part of the words apart, and joining the parts. Marks alone make one part.

queries      each part's own query, with what the marks say of that part
ranking      one part's model, scores, threshold and highlights
objects      what the boxes that a detector found add to a part: a better order, and counts
combination  one score from those of all the parts, and one highlight
"""
