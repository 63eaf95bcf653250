"""All ranks side by side, and their collectives."""
