"""The SQLite export: ascend_pytorch_profiler*.db and msprof_*.db."""
