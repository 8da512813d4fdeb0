"""Leaving with the result."""
