"""Numerical routines, each written once. They see arrays and nothing else."""
