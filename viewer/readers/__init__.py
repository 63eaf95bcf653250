"""Finding captures and reading each format into the model."""
