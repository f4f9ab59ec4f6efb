"""The kernel-smoothed criterion that the smoothed rule and Horowitz's estimator share."""
