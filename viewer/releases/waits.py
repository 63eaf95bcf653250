"""Names by which a host thread is seen to wait, and what it waits for. Frames match by file and function."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _function(names: str) -> str:
    return rf"\(\d+\): (?:{names})$"


# vLLM, vllm/distributed/kv_transfer/kv_connector/v1/base.py: the hooks that a worker calls in each step.
KV_CONNECTOR = _any(
    _function("start_load_kv|wait_for_layer_load|save_kv_layer|wait_for_save"),
    r"(^|/)(kv_transfer|kv_connector|lmcache\w*|mooncake\w*)/.*\(\d+\): ",
)

# vLLM, vllm/v1/worker/dp_utils.py, vllm/v1/worker/gpu/dp_utils.py and DPEngineCoreProc in v1/engine/core.py;
# vllm-ascend, worker/model_runner_v1.py. Before each step the ranks agree on a batch size through the CPU.
AGREEMENT_FRAME = _any(
    _function(r"\w*_across_dp\w*|_synchronize_dp_ranks|_has_global_unfinished_reqs|has_unfinished_dp")
)
# PyTorch, torch/csrc/distributed/c10d: the operator of any backend, and Gloo's own span on its thread.
PROCESS_GROUP_CALL = _any(r"^c10d::(allreduce_|allgather_|_allgather_base_|broadcast_|barrier)")
GLOO_CALL = _any(r"^gloo:(all_reduce|all_gather|barrier)")

# vLLM, vllm/distributed/parallel_state.py, GroupCoordinator: hidden states pass from stage to stage.
PIPELINE_FRAME = _any(_function("i?recv_tensor_dict|i?send_tensor_dict|wait_for_comm"))
PIPELINE_OPERATOR = _any(r"^gloo:recv")
# Ray, python/ray/dag/compiled_dag_node.py: a worker's next input, from the engine or from the stage before.
RAY_CHANNEL = _any(r"compiled_dag_node\.py" + _function("_read"), r"ray/experimental/channel/.*: read$")

# vLLM, vllm/v1/structured_output, and the libraries behind its backends.
STRUCTURED_OUTPUT = _any(
    _function(r"\w*grammar_bitmask"),
    r"(^|/)(structured_output|guided_decoding|xgrammar|llguidance|outlines\w*|lmformatenforcer)/.*\(\d+\): ",
)

# Where a step is meant to wait for its own tokens. vLLM, vllm/v1/worker/gpu_model_runner.py.
TOKEN_READ = _any(_function("_bookkeeping_sync|_to_list|get_output|parse_output"))
# vLLM, vllm/v1/engine/core.py: the loop that schedules a step before the last one has ended.
ASYNC_LOOP = _any(r"core\.py" + _function("step_with_batch_queue"))
# The operators of .cpu(), .item() and their like, which show even without stacks.
READ_BACK_OPERATOR = _any(r"^aten::(_to_copy|to|copy_|item|_local_scalar_dense|nonzero)$")

# A copy that should return at once, but cannot while its host memory is unpinned.
COPY_CALL = _any(r"(?i:memcpy)\w*Async")

BLOCKED = _any(
    r"^<built-in function (sleep|select)>",
    r"^<built-in method (acquire of _thread\.|poll of select\.|recv\w* of \S*socket|get of _queue\.)",
    r"(^|/)threading\.py" + _function("wait|join"),
    r"zmq/sugar/\w+\.py" + _function(r"poll|recv\w*"),
)

# The API server's work on a request before the engine hears of it. vLLM 0.32, vllm/renderers; before that,
# vllm/inputs/preprocess.py and vllm/entrypoints/chat_utils.py.
FRONTEND_WORK = _any(
    r"(^|/)vllm/(renderers/|multimodal/|inputs/|entrypoints/chat_utils|v1/engine/(input_)?processor)",
    r"(^|/)(transformers|tokenizers|PIL|torchvision|librosa|soundfile|cv2|decord)[/.].*\(\d+\): ",
    r"^aten::",
)

# Code that belongs to the serving stack itself. What it calls beyond these is a plugin or a library.
SERVING_CODE = _any(r"(^|/)(vllm|vllm_ascend|sglang|ray|triton)/(?!.*site-packages/(?!vllm|sglang))")
# Frames that stand for a whole part of the step, so that their own time is many small things.
ORDINARY_FUNCTION = _any(
    _function(r"forward\w*|__call__|step\w*|execute_model\w*|sample_tokens|_?propose\w*|prepare_inputs|build")
)
