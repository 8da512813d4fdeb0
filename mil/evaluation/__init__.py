"""The two papers' experiments, as functions of one fold or draw, so that a run can resume."""
