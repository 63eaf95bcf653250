"""Running one load at several levels, with the profiler off."""
