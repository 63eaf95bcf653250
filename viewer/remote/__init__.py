"""Capturing from a vLLM server, and pulling the result home."""
