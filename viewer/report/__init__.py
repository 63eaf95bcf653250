"""Reports for readers who lack the app."""
