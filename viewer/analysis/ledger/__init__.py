"""One account for each nanosecond of a rank's window. Findings read it, and never measure for themselves."""
