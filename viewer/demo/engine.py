"""vLLM's loop round the model runner: in the engine's process, or in a worker's own."""

from contextlib import AbstractContextManager, nullcontext

from viewer.demo import runner, tasks
from viewer.demo.device import TRANSFER_STREAM
from viewer.demo.host import Thread
from viewer.demo.incidents import Incident
from viewer.demo.program import Program, builtin
from viewer.demo.scenario import Scenario
from viewer.demo.scheduler import Batch
from viewer.model.causes import Phase

_CORE = "vllm/v1/engine/core.py"
_SCHEDULER = "vllm/v1/core/sched/scheduler.py"
_EXECUTOR = "vllm/v1/executor"
_WORKER = "vllm_ascend/worker/worker.py"
_BROADCAST = "vllm/distributed/device_communicators/shm_broadcast.py"
_PROCESS = (
    "<string>(1): <module>",
    "multiprocessing/spawn.py(122): spawn_main",
    "multiprocessing/spawn.py(135): _main",
    "multiprocessing/process.py(314): _bootstrap",
    "multiprocessing/process.py(108): run",
)
_THREAD = ("threading.py(1002): _bootstrap", "threading.py(1045): _bootstrap_inner", "threading.py(982): run")
_QUEUE_GET = ("queue.py(171): get", "threading.py(327): wait", builtin("acquire", "_thread.lock"))
_SPIN = ("vllm/distributed/utils.py(48): sched_yield", "<built-in function sched_yield>")
_TRANSFER = "vllm_ascend/distributed/kv_transfer/kv_pool/ascend_store/kv_transfer.py"

_SCHEDULE_US = 420
_UPDATE_US = 330
_PER_REQUEST_US = 9
_MESSAGE_US = 160

TRANSFER_THREAD = (*_THREAD[:2], f"{_TRANSFER}(74): run")


def main_stack(scenario: Scenario) -> tuple[str, ...]:
    if scenario.separate_worker:
        executor = f"{_EXECUTOR}/multiproc_executor.py"
        return (*_PROCESS, f"{executor}(806): worker_main", f"{executor}(948): worker_busy_loop")
    return (*_PROCESS, f"{_CORE}(1496): run_engine_core", f"{_CORE}(1551): run_busy_loop")


def helper_stacks(scenario: Scenario) -> list[tuple[str, ...]]:
    """Threads that wait from the capture's start to its end."""
    if scenario.separate_worker:
        monitor = f"{_EXECUTOR}/multiproc_executor.py(762): death_pipe_monitor"
        return [(*_THREAD, monitor, "multiprocessing/connection.py(250): recv", "<built-in function read>")]
    return [
        (*_THREAD, f"{_CORE}(1888): process_input_sockets", "zmq/sugar/poll.py(106): poll"),
        (*_THREAD, f"{_CORE}(1968): process_output_sockets", *_QUEUE_GET),
    ]


def engine_turn_ns(scenario: Scenario, requests: int) -> int:
    """How long a worker in its own process waits for the engine between two steps."""
    us = _MESSAGE_US
    if not scenario.async_scheduling:
        us += _UPDATE_US + _SCHEDULE_US + 2 * _PER_REQUEST_US * requests
    return round(us * 1000 * scenario.host_scale * scenario.slow_phases.get(Phase.SCHEDULE, 1.0))


def wait_program(scenario: Scenario, phase: Phase) -> Program:
    """Wait until the thread's `resume_at`."""
    program = Program(scenario)
    frames: tuple[str, ...] = (f"{_CORE}(1589): _process_input_queue", *_QUEUE_GET)
    if scenario.separate_worker:
        frames = (
            f"{_BROADCAST}(748): dequeue",
            "contextlib.py(137): __enter__",
            f"{_BROADCAST}(662): acquire_read",
        )
    with program.phase(phase), program.frames(*frames):
        program.add(Thread.wait, _SPIN if scenario.separate_worker and scenario.records_stacks else ())
    return program


def step_program(
    scenario: Scenario, batch: Batch, planting: bool, incidents: tuple[Incident, ...]
) -> Program:
    program = Program(scenario, planting=planting, incidents=incidents)
    if scenario.separate_worker:
        _run_worker(program, batch)
        with (
            program.phase(Phase.OUTPUT),
            program.frames(f"{_EXECUTOR}/multiproc_executor.py(905): enqueue_output"),
        ):
            _collect_earlier_output(program)
        return program
    step = "(702): step_with_batch_queue" if scenario.async_scheduling else "(657): step"
    with program.frames(f"{_CORE}(1603): _process_engine_step", _CORE + step):
        _schedule(program, batch)
        _run_worker(program, batch)
        with program.phase(Phase.OUTPUT):
            _collect_earlier_output(program)
        with program.phase(Phase.SCHEDULE):
            program.function(
                f"{_SCHEDULER}(2026): update_from_output", us=_UPDATE_US + _PER_REQUEST_US * batch.requests
            )
    return program


def transfer_program(scenario: Scenario) -> Program:
    """A KV connector's thread, which wakes once a step and gathers blocks on a stream of its own."""
    program = Program(scenario)
    with program.frames(*_QUEUE_GET):
        program.add(Thread.wait, ())
    with program.frames(f"{_TRANSFER}(131): _handle_request", us=180):
        for kind in ("Index", "Cast", "Slice"):
            program.work(60)
            program.launch(tasks.vector(kind, (4096, scenario.model.hidden)), TRANSFER_STREAM)
    return program


def _schedule(program: Program, batch: Batch) -> None:
    with program.phase(Phase.SCHEDULE), program.frames(f"{_SCHEDULER}(591): schedule", us=_SCHEDULE_US / 2):
        with program.scope("schedule: allocate_slots"):
            program.function("vllm/v1/core/kv_cache_manager.py(371): allocate_slots", us=_SCHEDULE_US / 4)
        with program.scope("schedule: make_cached_request_data"):
            us = _SCHEDULE_US / 4 + _PER_REQUEST_US * batch.requests
            with program.frames(f"{_SCHEDULER}(1402): _make_cached_request_data", us=us):
                program.hold(program.plant("step_gap"))


def _run_worker(program: Program, batch: Batch) -> None:
    with (
        program.frames(*_remote_call(program, "execute_model"), f"{_WORKER}(512): execute_model"),
        _annotation(program, batch),
    ):
        runner.execute_model(program, batch)
    with program.frames(*_remote_call(program, "sample_tokens"), f"{_WORKER}(571): sample_tokens"):
        runner.sample_tokens(program, batch)


def _remote_call(program: Program, method: str) -> tuple[str, ...]:
    if program.scenario.separate_worker:
        return ()
    executor = f"{_EXECUTOR}/uniproc_executor.py"
    return (
        f"{executor}(119): {method}",
        f"{executor}(90): collective_rpc",
        "vllm/v1/serial_utils.py(485): run_method",
    )


def _annotation(program: Program, batch: Batch) -> AbstractContextManager[None]:
    if not program.scenario.annotations or program.scenario.v0:
        return nullcontext()
    return program.range(
        f"execute_context_{batch.prefill_requests}({batch.prefill_tokens})"
        f"_generation_{batch.decode_requests}({batch.decode_tokens})"
    )


def _collect_earlier_output(program: Program) -> None:
    if program.scenario.async_scheduling:
        with program.frames("vllm/v1/worker/gpu_model_runner.py(268): get_output", us=20):
            runner.await_output(program)
