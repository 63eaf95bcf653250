"""When the device stood idle, and why."""
