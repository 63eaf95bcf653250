"""One vLLM server: its address, its routes, its process and its settings."""
