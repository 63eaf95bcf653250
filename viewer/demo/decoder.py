"""The language model's layers, as vLLM's Python runs them in eager mode."""

from dataclasses import replace

from viewer.demo import tasks
from viewer.demo.program import Program
from viewer.demo.scheduler import Batch
from viewer.demo.tasks import Task

_MODEL = "vllm/model_executor/models/qwen2.py"
_LAYERS = "vllm/model_executor/layers"
_CUSTOM_OP = "vllm/model_executor/custom_op.py(133): forward"
_BACKEND = "vllm_ascend/attention/attention_v1.py"
_CACHE_BLOCKS = 3125
_BLOCK_TOKENS = 128
_ACTIVE_EXPERTS = 8


def linear(program: Program, module: str, task: Task, reduction: Task | None = None) -> None:
    with program.module(module, "vllm_ascend/ops/linear.py(418): forward", us=26):
        with program.frames(f"{_LAYERS}/linear.py(229): apply", us=17):
            program.launch(task)
        if reduction:
            with program.frames("vllm/distributed/parallel_state.py(512): all_reduce", us=45):
                program.launch(reduction)


class Decoder:
    """`drafting` marks the draft model, in which nothing is planted."""

    def __init__(self, program: Program, batch: Batch, *, drafting: bool = False) -> None:
        self._program, self._batch, self._drafting = program, batch, drafting
        self._scenario = scenario = program.scenario
        self._rows = batch.padded_tokens
        self._hidden, self._head_size = scenario.model.hidden, scenario.model.head_size
        self._heads = max(scenario.model.heads // scenario.ranks, 1)
        self._kv_heads = max(scenario.model.kv_heads // scenario.ranks, 1)

    def forward(self) -> None:
        with self._program.module("Qwen2Model_0", f"{_MODEL}(418): forward", us=60):
            for layer in range(self._scenario.layers):
                self.layer(layer)
            self.final_norm()

    def layer(self, layer: int) -> None:
        program = self._program
        with program.module(f"Qwen2DecoderLayer_{layer}", f"{_MODEL}(287): forward", us=28):
            self._input_norm(layer)
            with program.module(f"Qwen2Attention_{layer}", f"{_MODEL}(201): forward", us=38):
                self._project_in(layer)
                with program.module(
                    f"Attention_{layer}", f"{_LAYERS}/attention/attention.py(488): forward", us=52
                ):
                    program.view("view")
                    self.attend()
                self._project_out(layer)
            self._feed_forward(layer)

    def before_attention(self, layer: int) -> None:
        self._input_norm(layer)
        self._project_in(layer)

    def after_attention(self, layer: int) -> None:
        self._project_out(layer)
        self._feed_forward(layer)

    def final_norm(self) -> None:
        self._norm(2 * self._scenario.layers, "AddRmsNormBias")

    def attend(self) -> None:
        """The one op that piecewise graphs leave out."""
        program = self._program
        with (
            program.range("vllm::unified_attention_with_output"),
            program.frames(f"{_LAYERS}/attention/attention.py(760): unified_attention_with_output", us=34),
            program.frames(f"{_BACKEND}(1012): forward", us=44),
        ):
            with program.frames(f"{_BACKEND}(948): reshape_and_cache", us=32):
                program.launch(tasks.vector("Slice", (self._rows, self._kv_heads, self._head_size)))
                self.write_cache()
            with program.frames(f"{_BACKEND}(771): forward_fused_infer_attention", us=96):
                if planted := self.plant("sync_in_step"):
                    program.read_scalar()
                    program.hold(planted)
                program.hold(self.plant("host"))
                program.launch(self.attention_task())
                program.view("view")

    def write_cache(self) -> None:
        kind = "ReshapeAndCacheNdKernel" if self._scenario.v0 else "ScatterPaKvCache"
        self._program.launch(tasks.vector(kind, (self._rows, self._kv_heads, self._head_size)))

    def attention_task(self) -> Task:
        kind = "FusedInferAttentionScore"
        if self._scenario.v0:
            kind = (
                "UnpadFlashAttentionBF16NdKernel"
                if self._batch.prefill_requests
                else "PagedAttentionMaskNdKernel"
            )
        width, context = self._kv_heads * self._head_size, self._scenario.prompt_tokens
        query, cache = (self._rows, self._heads, self._head_size), (_CACHE_BLOCKS, _BLOCK_TOKENS, width)
        return tasks.attention(kind, query, cache, context, 2 * self._batch.requests * context * width)

    def plant(self, name: str, per_layer: int = 1) -> int:
        return 0 if self._drafting else self._program.plant(name, self._scenario.layers * per_layer)

    def _input_norm(self, layer: int) -> None:
        self._norm(2 * layer, "AddRmsNormBias" if layer else "RmsNorm")

    def _norm(self, number: int, kind: str) -> None:
        frames = (_CUSTOM_OP, "vllm_ascend/ops/layernorm.py(71): forward_oot")
        with self._program.module(f"AscendRMSNorm_{number}", *frames, us=41):
            self._program.launch(tasks.vector(kind, (self._rows, self._hidden)))

    def _project_in(self, layer: int) -> None:
        program, width = self._program, (self._heads + 2 * self._kv_heads) * self._head_size
        linear(
            program,
            f"AscendQKVParallelLinear_{layer}",
            tasks.matmul(self._rows, self._hidden, width, bias=True),
        )
        program.view("split")
        frames = (_CUSTOM_OP, "vllm_ascend/ops/rotary_embedding.py(236): forward_oot")
        with program.module("AscendRotaryEmbedding_0", *frames, us=68):
            query = (self._rows, self._heads * self._head_size)
            program.launch(tasks.vector("Slice", query))
            program.launch(tasks.vector("RopeWithSinCosCache", query))

    def _project_out(self, layer: int) -> None:
        task = tasks.matmul(self._rows, self._heads * self._head_size, self._hidden)
        linear(self._program, f"AscendRowParallelLinear_{2 * layer}", task, self._reduction())

    def _feed_forward(self, layer: int) -> None:
        program, rows, hidden = self._program, self._rows, self._hidden
        inner = self._scenario.model.intermediate // self._scenario.ranks
        self._norm(2 * layer + 1, "AddRmsNormBias")
        if planted := self.plant("format"):
            program.launch(replace(tasks.vector("TransData", (2 * inner, hidden)), ns=planted - planted // 3))
            program.launch(replace(tasks.vector("Cast", (2 * inner, hidden)), ns=planted // 3))
        if self._scenario.has_experts:
            self._experts(layer, inner // _ACTIVE_EXPERTS)
            return
        with program.module(f"Qwen2MLP_{layer}", f"{_MODEL}(108): forward", us=22):
            linear(
                program, f"AscendMergedColumnParallelLinear_{layer}", tasks.matmul(rows, hidden, 2 * inner)
            )
            frames = (_CUSTOM_OP, "vllm_ascend/ops/activation.py(38): forward_oot")
            with program.module(f"AscendSiluAndMul_{layer}", *frames, us=30):
                program.launch(tasks.vector("SwiGlu", (rows, 2 * inner), (rows, inner)))
            down = tasks.matmul(rows, inner, hidden)
            linear(program, f"AscendRowParallelLinear_{2 * layer + 1}", down, self._reduction())

    def _experts(self, layer: int, inner: int) -> None:
        program, rows, hidden = self._program, self._rows, self._hidden
        routed = rows * _ACTIVE_EXPERTS
        # Ranks meet in a step's first dispatch, so that is the one that waits.
        waiting = program.plant("moe_wait") if layer == 0 else 0
        with program.module(
            f"AscendFusedMoE_{layer}", "vllm_ascend/ops/fused_moe/fused_moe.py(402): forward_impl", us=90
        ):
            linear(program, f"ReplicatedLinear_{layer}", tasks.matmul(rows, hidden, 128))
            program.launch(tasks.vector("MoeGatingTopK", (rows, 128), (rows, _ACTIVE_EXPERTS)))
            with program.frames("vllm_ascend/ops/fused_moe/moe_comm_method.py(121): fused_experts", us=110):
                program.launch(tasks.expert_exchange("Dispatch", (rows, hidden), waiting))
                program.launch(tasks.grouped_matmul(routed, hidden, 2 * inner))
                program.launch(tasks.vector("SwiGlu", (routed, 2 * inner), (routed, inner)))
                program.launch(tasks.grouped_matmul(routed, inner, hidden))
                program.launch(tasks.expert_exchange("Combine", (rows, hidden)))

    def _reduction(self) -> Task | None:
        if self._scenario.ranks == 1:
            return None
        extra = self.plant("communication", 1 if self._scenario.has_experts else 2)
        return tasks.collective("allReduce", (self._rows, self._hidden), extra)
