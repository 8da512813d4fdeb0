"""The widgets of the Benchmark page."""
