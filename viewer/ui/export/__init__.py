"""Exporting a report, and copying a summary."""
