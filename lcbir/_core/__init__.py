"""Plumbing that knows nothing of collections."""
