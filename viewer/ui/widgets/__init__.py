"""The parts that every view and dialog is built from."""
