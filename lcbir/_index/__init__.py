"""The search index: stored descriptors, projected and laid out so that they scan quickly."""
