"""Matrices of counts, and their weightings."""
