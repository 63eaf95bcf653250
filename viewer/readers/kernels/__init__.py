"""A rank's kernel table: from the vendor's CSV, from the timeline, or from both."""
