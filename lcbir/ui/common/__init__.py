"""The widgets and helpers that several pages share."""
