"""The parts and layers of the model, and how far they are from the limits of the chip."""
