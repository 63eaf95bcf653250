"""The image encoder: a vision transformer that always runs eagerly."""

from viewer.demo import tasks
from viewer.demo.decoder import linear
from viewer.demo.program import Program

_VIT = "vllm/model_executor/models/intern_vit.py"
_PATCHES = 1025
_WIDTH = 1024
_HEADS = 16
_TOKENS_PER_IMAGE = 256


def encode_images(program: Program, images: int) -> None:
    rows, layers = images * _PATCHES, program.scenario.layers
    with program.frames("vllm/model_executor/models/internvl.py(1352): embed_multimodal", us=420):
        program.launch(tasks.copy("host to device", 62_000 * images))
        with program.module("InternVisionModel_0", f"{_VIT}(431): forward", us=140):
            program.launch(tasks.matmul(rows, 588, _WIDTH, bias=True))
            for layer in range(layers):
                with program.module(f"InternVisionEncoderLayer_{layer}", f"{_VIT}(318): forward", us=45):
                    program.hold(sum(program.plant("encoder", layers) for _image in range(images)))
                    _layer(program, layer, rows)
        projection = tasks.matmul(
            images * _TOKENS_PER_IMAGE, 4 * _WIDTH, program.scenario.model.hidden, bias=True
        )
        with program.module("Linear_0", "torch/nn/modules/linear.py(134): forward", us=20):
            program.launch(projection)


def _layer(program: Program, layer: int, rows: int) -> None:
    heads = (rows, _HEADS, _WIDTH // _HEADS)
    _norm(program, 2 * layer, rows)
    with program.module(f"InternParallelAttention_{layer}", f"{_VIT}(226): forward", us=70):
        linear(program, f"QKVParallelLinear_{layer}", tasks.matmul(rows, _WIDTH, 3 * _WIDTH, bias=True))
        with program.frames("vllm_ascend/ops/mm_encoder_attention.py(97): forward_oot", us=150):
            program.launch(
                tasks.attention("UnpadFlashAttentionBF16NdKernel", heads, heads, _PATCHES, rows * _WIDTH)
            )
        linear(program, f"RowParallelLinear_{2 * layer}", tasks.matmul(rows, _WIDTH, _WIDTH, bias=True))
    program.launch(tasks.vector("Add", (rows, _WIDTH)))
    _norm(program, 2 * layer + 1, rows)
    with program.module(f"InternMLP_{layer}", f"{_VIT}(272): forward", us=30):
        linear(program, f"ColumnParallelLinear_{layer}", tasks.matmul(rows, _WIDTH, 4 * _WIDTH, bias=True))
        program.launch(tasks.vector("Gelu", (rows, 4 * _WIDTH)))
        linear(
            program, f"RowParallelLinear_{2 * layer + 1}", tasks.matmul(rows, 4 * _WIDTH, _WIDTH, bias=True)
        )
    program.launch(tasks.vector("Add", (rows, _WIDTH)))


def _norm(program: Program, number: int, rows: int) -> None:
    with program.module(f"LayerNorm_{number}", "torch/nn/modules/normalization.py(228): forward", us=24):
        program.launch(tasks.vector("LayerNormV3", (rows, _WIDTH)))
