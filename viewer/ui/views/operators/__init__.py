"""Device and host time by operator."""
