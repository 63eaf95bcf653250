"""The window's side of capturing, pulling and analysing, and the library of what was pulled."""
