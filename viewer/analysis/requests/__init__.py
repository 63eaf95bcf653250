"""The requests of a capture's load, beside the steps and stalls that they lived through."""
