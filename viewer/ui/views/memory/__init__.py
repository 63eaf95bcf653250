"""Device memory over time."""
