"""The widgets of the Search page."""
