"""The widgets of the Collections page."""
