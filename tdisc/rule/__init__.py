"""A fitted rule at work: scoring and selecting, with no training rows."""
