"""The photo protocol."""
