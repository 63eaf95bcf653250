"""Setting up a load sweep, watching it run, and its result."""
