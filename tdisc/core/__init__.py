"""What every layer shares: the sample, scores as functions, folds and workers."""
