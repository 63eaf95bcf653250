"""The traffic that runs during a profile, and its serving figures."""
