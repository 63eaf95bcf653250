"""Launch lines for tests: from text, and at random."""

from dataclasses import replace

from hypothesis import strategies as st

from viewer.model.record import ServerRecord
from viewer.releases.edits import EDITS, Edit
from viewer.releases.line import Line
from viewer.releases.pasting import GivenLaunch
from viewer.releases.shell import line_text, pieces
from viewer.releases.version import Release

RELEASES = (
    *("", "0.9.1", "0.10.2rc1", "0.11.0", "0.12.0rc1", "0.13.0", "0.14.0rc1", "0.18.0", "0.20.2rc1"),
    *("0.23.0", "0.26.0rc1", "0.35.0rc1", "0.40.0"),
)
_VARIABLES = (
    ("TASK_QUEUE_ENABLE=0", "TASK_QUEUE_ENABLE=1", "TASK_QUEUE_ENABLE=2"),
    ("ASCEND_LAUNCH_BLOCKING=1",),
    ("VLLM_ASCEND_ENABLE_FLASHCOMM1=1", "VLLM_ASCEND_ENABLE_FLASHCOMM1=0"),
    ("VLLM_ASCEND_ENABLE_NZ=0", "VLLM_ASCEND_ENABLE_FUSED_MC2=1"),
    ("VLLM_API_KEY=SECRET", "OMP_NUM_THREADS=8", "VLLM_ALLOW_RUNTIME_LORA_UPDATING=1"),
)
# A line takes at most one of each group.
_OPTIONS = (
    ("--enforce-eager", "--enforce_eager", "--no-enforce-eager", "-O0"),
    ("--async-scheduling", "--no-async-scheduling"),
    ("--max-num-seqs 12", "--max-num-seqs=100", "--max_num_seqs 264", "--max-num-seqs 3"),
    ("--max-num-batched-tokens 512", "--max-num-batched-tokens 8k"),
    ("-tp 2", "-tp 8", "--tensor-parallel-size=4"),
    ("-pp 2", "-dp 2", "-dp 8 -ep", "-ep"),
    ("--distributed-executor-backend ray", "--headless", "-asc 2", "--runner pooling"),
    (
        """-cc '{"cudagraph_mode":"FULL_DECODE_ONLY","custom_ops":["all"]}'""",
        """-cc '{"cudagraph_capture_sizes":[1,8,48],"pass_config":{"fuse_norm_quant":true}}'""",
        """-cc '{"cudagraph_capture_sizes":[8,16],"max_cudagraph_capture_size":16}'""",
        "-cc.cudagraph_mode NONE -cc.cache_dir '/a b'",
        "-cc.cudagraph_mode=FULL_AND_PIECEWISE -cc.max_cudagraph_capture_size 32",
        "--cudagraph-capture-sizes 4 24",
    ),
    (
        """--additional-config '{"mine":{"it'\\''s":[1,"$HOME"]},"enable_cpu_binding":false}'""",
        "--additional-config.multistream_overlap_shared_expert true --additional-config.x.api_key SECRET",
        """--additional-config '{"mix_placement":true,"enable_mc2_hierarchy_comm":true}'""",
    ),
    (
        """-sc '{"method":"mtp","num_speculative_tokens":1}'""",
        """--speculative-config '{"method":"ngram","num_speculative_tokens":4}'""",
    ),
    tuple(
        f"""--kv-transfer-config '{{"kv_connector":"C","kv_role":"{role}"}}'"""
        for role in ("kv_producer", "kv_both")
    ),
    ("--served-model-name a b", "--served-model-name 'a b' c", "--api-key SECRET", "--seed=-1"),
    ("--mm-processor-cache-gb 0", """--mm-processor-kwargs '{"fps":2}'"""),
)
_VALUES = {
    **dict.fromkeys(
        ("full_graphs", "piecewise_graphs", "graph_sizes", "more_graph_sizes"),
        st.lists(st.integers(1, 600)).map(tuple),
    ),
    "batch_limit": st.integers(2, 700),
    "token_budget": st.integers(512, 32768),
    **dict.fromkeys(("task_queue", "nz_weights"), st.sampled_from((1, 2))),
}


def line_of(text, release="", *model_traits):
    server = GivenLaunch(text, release).onto(ServerRecord())
    line = Line(server.flags, server.environment, Release(server.versions))
    return replace(line, model_traits=frozenset(model_traits))


def text_of(line):
    return line_text(pieces(line))


@st.composite
def texts(draw):
    def some(groups):
        return [draw(st.sampled_from(group)) for group in groups if draw(st.booleans())]

    model = draw(st.sampled_from(("/models/Qwen3-8B", "deepseek-ai/DeepSeek-V3.1")))
    return " ".join([*some(_VARIABLES), "vllm serve", model, *some(_OPTIONS)])


def edits():
    one = st.sampled_from(sorted(EDITS)).flatmap(
        lambda name: st.builds(Edit, st.just(name), _VALUES.get(name, st.none()))
    )
    return st.lists(one, min_size=1, max_size=5)
