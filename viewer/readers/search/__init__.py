"""From a path to runs: recognise each file, gather a folder's files into ranks, and ranks into runs."""
