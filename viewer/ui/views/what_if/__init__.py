"""Try remedies on the typical step, and see the step that they would give."""
