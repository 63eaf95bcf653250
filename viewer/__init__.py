"""Ascend Trace Viewer. `viewer.api` is the public Python interface."""

__version__ = "0.1.0"
