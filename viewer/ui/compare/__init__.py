"""Choosing two captures, and showing their comparison."""
