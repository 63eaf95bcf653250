"""A capture as columns. No input or output."""
