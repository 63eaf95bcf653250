"""The parts and layers of a language model, from the order of its kernels."""
