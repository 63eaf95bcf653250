"""Model steps over time."""
