"""The same layers under ACL graph replay."""

from collections.abc import Sequence

from viewer.demo.decoder import Decoder
from viewer.demo.device import UPDATE_STREAM
from viewer.demo.host import Thread
from viewer.demo.program import Program, builtin
from viewer.demo.scheduler import Batch
from viewer.demo.tasks import Task

_WRAPPER = "vllm_ascend/compilation/acl_graph.py(118): __call__"
_NPU_GRAPHS = "torch_npu/npu/graphs.py"


def replay_pieces(program: Program, batch: Batch) -> None:
    """One graph from each attention to the next, with attention launched eagerly between them."""
    decoder = Decoder(program, batch)
    frames = ("vllm/compilation/decorators.py(524): __call__", "torch/fx/graph_module.py(936): call_wrapped")
    with program.frames(*frames, "<eval_with_key>.50(4): forward", us=240):
        for number, piece in enumerate(_capture(program, decoder, with_cache_writes=False)):
            if number:
                decoder.attend()
            with program.frames(_WRAPPER, us=95):
                _replay(program, (batch.padded_tokens, number), piece)
                program.add(Thread.end_replay)


def replay_whole(program: Program, batch: Batch) -> None:
    """One graph, whose attention kernels each wait until the host has given them this step's lengths."""
    decoder = Decoder(program, batch)
    first, *later = _capture(program, decoder, with_cache_writes=True)
    attention = decoder.attention_task()
    with program.capturing() as captured:
        program.launch(attention)
    with program.frames(_WRAPPER, us=110):
        with program.frames("torch_npu/npu/streams.py(88): synchronize"):
            program.add(Thread.synchronise_stream)
        _replay(program, batch.padded_tokens, first)
    with program.frames(
        "vllm_ascend/compilation/acl_graph.py(231): update_full_graph_params",
        "vllm_ascend/attention/attention_v1.py(412): update_graph_params",
        us=60,
    ):
        for piece in later:
            program.work(85)
            program.hold(decoder.plant("host"))
            with program.frames(f"{_NPU_GRAPHS}(61): graph_task_update_begin", us=6):
                program.add(Thread.call, "aclmdlRICaptureTaskUpdateBegin", 5000)
            program.launch(attention, UPDATE_STREAM, runs=False)
            with program.frames(f"{_NPU_GRAPHS}(66): graph_task_update_end", us=6):
                program.add(Thread.call, "aclmdlRICaptureTaskUpdateEnd", 9000)
            with program.frames("torch_npu/npu/streams.py(214): record", us=6):
                program.add(Thread.release_in_graph, captured[0])
            program.run_in_graph(piece)
        program.add(Thread.end_replay)


def _capture(program: Program, decoder: Decoder, *, with_cache_writes: bool) -> list[list[Task]]:
    """The tasks before, between and after the attention kernels."""
    layers, pieces = program.scenario.layers, []
    for layer in range(layers + 1):
        with program.capturing() as piece:
            if layer:
                decoder.after_attention(layer - 1)
            if layer == layers:
                decoder.final_norm()
            else:
                decoder.before_attention(layer)
                if with_cache_writes:
                    decoder.write_cache()
        pieces.append(piece)
    return pieces


def _replay(program: Program, graph: object, first_tasks: Sequence[Task]) -> None:
    with program.frames(f"{_NPU_GRAPHS}(312): replay", builtin("replay", "NPUGraph"), us=8):
        program.add(Thread.begin_replay, graph)
        program.run_in_graph(first_tasks)
