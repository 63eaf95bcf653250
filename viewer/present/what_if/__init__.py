"""A predicted step beside the measured one, as the window and the report show it."""
