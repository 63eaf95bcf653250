"""From the levels of a load sweep to its answer: the best level, and what limits the next."""
