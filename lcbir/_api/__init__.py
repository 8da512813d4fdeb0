"""The public API: `Collection`, `Search` and `Hit`, and the checks on their arguments."""
