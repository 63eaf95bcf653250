"""The timeline: lanes of slices over one time axis, painted as a single item."""
