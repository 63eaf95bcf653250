"""A stand-in for torch_npu. Only `profiler.profiler.analyse` exists."""
