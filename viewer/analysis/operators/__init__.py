"""Time by operator, on the device and on the host."""
