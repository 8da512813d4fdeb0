"""The types, errors and plumbing that every other folder uses. It knows nothing of storage."""
