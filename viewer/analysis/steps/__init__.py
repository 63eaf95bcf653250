"""The model's steps, their kinds and their phases."""
