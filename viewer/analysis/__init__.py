"""Pure functions from the model to plain tables. Every figure is computed here."""
