"""What every surface shows, free of Qt."""
