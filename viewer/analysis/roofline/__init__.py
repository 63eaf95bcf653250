"""How far kernels and steps are from the limits of the chip."""
