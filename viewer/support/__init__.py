"""Errors, progress, translation and resources: what every layer needs."""
