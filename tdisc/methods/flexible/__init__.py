"""Rules that bend: the network, spline terms, and blends of rules."""
