"""What is kept on disk: cache, settings, saved servers and capture records."""
