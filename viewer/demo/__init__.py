"""A simulated vllm-ascend capture in the real file format."""
