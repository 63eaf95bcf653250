"""What only several ranks together can tell."""
