"""The widgets of the Counts page."""
