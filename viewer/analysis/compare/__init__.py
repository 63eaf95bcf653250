"""Before and after: what changed between two captures, and whether it is more than noise."""
