"""The best half-space for a step criterion: a search, two proofs, and the centre of its cell."""
