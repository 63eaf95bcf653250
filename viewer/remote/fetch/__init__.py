"""From the profiler's output on a server to a capture on this machine."""
