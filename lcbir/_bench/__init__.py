"""The benchmark engine behind both `lcbir bench` and the Benchmark page."""
