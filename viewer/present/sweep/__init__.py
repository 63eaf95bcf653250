"""What every surface shows of a load sweep."""
