"""The view of every registered table."""
