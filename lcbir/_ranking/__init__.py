"""From marks to a ranking: prepared descriptors, the methods, and highlights.

`mil` and scikit-learn are imported where they are used, so that indexing need not wait for them.
"""
