"""Fitters, which fit a method at the points of a grid and score the test bags at each."""
