"""From an estimate to covariances, tests and held-out comparisons, once for every method."""
