"""What keeps the window responsive and alive: jobs, late imports and the log."""
