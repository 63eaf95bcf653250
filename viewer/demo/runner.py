"""vllm-ascend's model runner: inputs, forward pass, sampling, drafting and output."""

from viewer.demo import graphs, tasks
from viewer.demo.decoder import Decoder
from viewer.demo.device import SAMPLING_STREAM
from viewer.demo.host import Thread
from viewer.demo.incidents import Place
from viewer.demo.program import Program, builtin
from viewer.demo.scheduler import Batch
from viewer.demo.vision import encode_images
from viewer.model.causes import ExecutionMode, Phase

_RUNNER = "vllm_ascend/worker/model_runner_v1.py"
_BASE_RUNNER = "vllm/v1/worker/gpu_model_runner.py"
_MODEL = "vllm/model_executor/models/internvl.py"
_NO_GRADIENTS = "torch/utils/_contextlib.py(120): decorate_context"
_COPY_TO_DEVICE = "vllm/v1/utils.py(139): copy_to_gpu"
_INPUT_KERNELS = ("Fill", "Index", "Cast", "Add", "_compute_slot_mapping_kernel", "Fill")


def execute_model(program: Program, batch: Batch) -> None:
    with program.frames(_NO_GRADIENTS, f"{_RUNNER}(1486): execute_model"):
        with program.phase(Phase.PREPARE_INPUT), program.scope("prepare input"):
            _prepare_inputs(program, batch)
            _build_attention_metadata(program, batch)
            _preprocess(program, batch)
        with program.phase(Phase.FORWARD), program.scope("forward"):
            _forward(program, batch)
            program.reach(Place.AFTER_FORWARD)
        with program.phase(Phase.SAMPLE), program.scope("post process"):
            _compute_logits(program, batch.sampled_rows)


def sample_tokens(program: Program, batch: Batch) -> None:
    with program.frames(_NO_GRADIENTS, f"{_RUNNER}(1873): sample_tokens"):
        with program.phase(Phase.SAMPLE), program.scope("sample_token"):
            _sample(program, batch)
        if program.scenario.draft_tokens:
            with program.phase(Phase.DRAFT), program.scope("draft_token"):
                _draft(program, batch)
        program.reach(Place.END)
        with (
            program.phase(Phase.OUTPUT),
            program.frames(f"{_RUNNER}(2071): _bookkeeping_sync", us=120),
        ):
            with program.frames(f"{_BASE_RUNNER}(6540): _to_list", us=30):
                program.launch(tasks.copy("device to host"))
                program.add(Thread.mark_output)
                if not program.scenario.async_scheduling:
                    await_output(program)
            program.work(310 + 6 * batch.requests)


def await_output(program: Program) -> None:
    with program.frames("torch_npu/npu/streams.py(176): synchronize"), program.range("Event::synchronize"):
        program.add(Thread.await_output, program.scenario.async_scheduling)
    program.function(builtin("tolist"), us=14)


def _prepare_inputs(program: Program, batch: Batch) -> None:
    with program.frames(f"{_BASE_RUNNER}(1172): _update_states", us=260 + 12 * batch.requests):
        program.function("vllm/v1/worker/gpu_input_batch.py(832): refresh_metadata", us=70)
    with program.frames(f"{_RUNNER}(712): _prepare_inputs", us=640 + 5 * batch.requests):
        for _buffer in range(3):
            with program.frames(_COPY_TO_DEVICE, us=22):
                program.launch(tasks.copy("host to device"))
        for number, kind in enumerate(_INPUT_KERNELS):
            program.work(110)
            task = tasks.vector(kind, (batch.tokens,), data_type="INT32")
            # A stall before the capture's first kernel would lie outside the window.
            program.launch(task, stall_ns=program.plant("launch", len(_INPUT_KERNELS) - 1) if number else 0)


def _build_attention_metadata(program: Program, batch: Batch) -> None:
    with (
        program.frames(f"{_RUNNER}(2634): _build_attention_metadata", us=380),
        program.frames("vllm_ascend/attention/attention_v1.py(268): build", us=290),
    ):
        _plant_stalls(program, batch)
        program.reach(Place.PREPARING)
        program.launch(tasks.vector("Cast", (batch.requests,), data_type="INT32"))


def _plant_stalls(program: Program, batch: Batch) -> None:
    """Here the window is open and the device has next to nothing left to run, so a stall is idle time."""
    scenario, small = program.scenario, tasks.vector("Fill", (batch.requests,), data_type="INT32")
    if scenario.late_rank is not None:
        program.add(Thread.hold, round(scenario.late_ms * 1e6), scenario.late_rank)
    if ns := program.plant("gc"):
        program.add(Thread.collect_garbage, ns, scenario.records_gc)
    if ns := program.plant("sync"):
        with program.frames(builtin("cpu")), program.range("aten::to"), program.range("aten::copy_"):
            program.add(Thread.block, "aclrtMemcpy", ns)
    # A full graph leaves no Python in the layers to synchronise from.
    if batch.mode is ExecutionMode.FULL_GRAPH and (ns := program.plant("sync_in_step")):
        program.read_scalar()
        program.hold(ns)
    if ns := program.plant("unknown"):
        program.hold(ns)
        program.add(Thread.issue_unrecorded, small)
    if ns := program.plant("compile"):
        program.launch(small, compile_ns=ns)
    if ns := program.plant("copy"):
        with program.frames(_COPY_TO_DEVICE):
            program.launch(tasks.copy("host to device", ns))
    if ns := program.plant("device_wait"):
        program.launch(tasks.control("EVENT_WAIT", ns, "Event::wait", "wait_event"))


def _preprocess(program: Program, batch: Batch) -> None:
    with program.frames(f"{_BASE_RUNNER}(3302): _preprocess", us=150):
        if batch.images:
            with (
                program.phase(Phase.ENCODER),
                program.frames(f"{_BASE_RUNNER}(2788): _execute_mm_encoder", us=900),
            ):
                encode_images(program, batch.images)
        with program.frames(f"{_MODEL}(1388): embed_input_ids", us=120):
            rows, hidden = batch.padded_tokens, program.scenario.model.hidden
            program.launch(tasks.vector("GatherV2", (rows, hidden)))


def _forward(program: Program, batch: Batch) -> None:
    with program.frames(f"{_RUNNER}(2298): _model_forward", us=90):
        if batch.mode is ExecutionMode.FULL_GRAPH:
            graphs.replay_whole(program, batch)
            return
        with program.module("InternVLChatModel_0", f"{_MODEL}(1410): forward", us=40):
            if batch.mode is ExecutionMode.PIECEWISE:
                graphs.replay_pieces(program, batch)
            else:
                Decoder(program, batch).forward()


def _compute_logits(program: Program, rows: int) -> None:
    model, ranks = program.scenario.model, program.scenario.ranks
    with program.frames(f"{_MODEL}(1436): compute_logits", us=50):
        program.launch(tasks.vector("Index", (rows, model.hidden)))
        with program.module(
            "LogitsProcessor_0", "vllm/model_executor/layers/logits_processor.py(98): forward", us=110
        ):
            program.launch(tasks.matmul(rows, model.hidden, model.vocabulary // ranks))
            if ranks > 1:
                program.launch(tasks.collective("allGather", (rows, model.vocabulary // ranks)))


def _sample(program: Program, batch: Batch) -> None:
    rows = batch.sampled_rows
    logits = (rows, program.scenario.model.vocabulary)
    with (
        program.frames(f"{_RUNNER}(2033): _sample", us=140),
        program.module("AscendSampler_0", "vllm/v1/sample/sampler.py(73): forward", us=230),
    ):
        program.launch(tasks.vector("Cast", logits))
        program.reach(Place.SAMPLING)
        if ns := program.plant("ai_cpu"):
            program.launch(tasks.ai_cpu(logits, ns))
        if program.scenario.second_stream:
            with program.frames("vllm_ascend/sample/sampler.py(31): random_sample", us=80):
                program.launch(tasks.random_noise(logits), SAMPLING_STREAM)
                program.launch(tasks.vector("SoftmaxV2", logits, data_type="FLOAT"))
                program.launch(tasks.vector("RealDiv", logits, data_type="FLOAT"))
        with program.frames("vllm/v1/sample/sampler.py(241): sample", us=90):
            program.launch(tasks.vector("ArgMaxV2", logits, (rows,), "FLOAT"))
        program.launch(tasks.vector("Cast", (rows,), data_type="INT64"))


def _draft(program: Program, batch: Batch) -> None:
    """A one-layer draft model, run eagerly once for each speculative token."""
    scenario, rows = program.scenario, batch.requests
    with (
        program.frames(f"{_RUNNER}(1290): propose_draft_token_ids", us=260),
        program.frames("vllm_ascend/spec_decode/eagle_proposer.py(512): _propose", us=340),
    ):
        for token in range(scenario.draft_tokens):
            drafted = batch._replace(padded_tokens=rows if token else batch.tokens)
            Decoder(program, drafted, drafting=True).layer(scenario.layers)
            program.launch(tasks.matmul(rows, scenario.model.hidden, 32_000))
            program.launch(tasks.vector("ArgMaxV2", (rows, 32_000), (rows,)))
