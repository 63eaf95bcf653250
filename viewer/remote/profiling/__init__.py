"""Turning the profiler on and off without harming the server."""
