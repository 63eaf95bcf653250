"""The first view of a capture: the verdict, the findings and the totals."""
