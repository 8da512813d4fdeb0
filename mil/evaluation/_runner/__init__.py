"""Running folds in worker processes, so that a run can be watched, cancelled and resumed."""
