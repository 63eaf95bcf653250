"""The views of an open capture."""
