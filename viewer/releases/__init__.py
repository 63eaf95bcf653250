"""All that depends on a release of vLLM or vllm-ascend, as tables whose rows name their upstream source."""
