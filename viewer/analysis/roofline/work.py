"""The arithmetic and the bytes of one call, from its shapes."""

import re
from dataclasses import dataclass
from enum import StrEnum
from math import prod

from viewer.analysis.roofline.tensors import Tensor, total_size
from viewer.model.chips import Precision
from viewer.model.kernel_roles import Role
from viewer.releases.vocabulary import role_of

_PRODUCT = re.compile(r"matmul|gemm(?!a)|^mm$")
_CONVOLUTION = re.compile(r"conv[23]d(v\d)?(backprop(input|filter))?(v\d|d)?")
_COPIES_A_PART = re.compile(r"(strided)?slice(v\d|d)?|asstrided")
_ONLY_WRITES = re.compile(r"(zeros|ones)like|fill(v\d|d)?")
_LISTS_A_TABLE = re.compile(r"gather|scatter|index|cache|embedding|viewcopy|sliceassign|lora|[bs]gmv|nllloss")
_ATTENTION = re.compile(r"attention|attn(?!res)")
_WITH_A_POOL = (Role.ATTENTION, Role.LINEAR_ATTENTION, Role.CACHE_WRITE)
_PRECISIONS = {32: Precision.BITS_32, 16: Precision.BITS_16, 8: Precision.BITS_8, 4: Precision.BITS_4}
_INT4_IN_INT32 = 8
# Integer inputs up to this size are axes and paddings. Longer ones choose rows, or say how many are in use.
_LONGEST_PARAMETER = 8


class Capacity(StrEnum):
    """Why shapes are only an upper bound on the work."""

    EXPERTS = "experts"
    ATTENTION = "attention"
    TABLE = "table"
    EXCHANGE = "exchange"


@dataclass(frozen=True)
class Work:
    flops: int | None = None  # of matrix arithmetic; vector arithmetic is not counted
    bytes: int | None = None
    capacity: Capacity | None = None
    precision: Precision | None = None
    rows: int | None = None  # this and the next two are of a matrix product: its M, and its second operand
    weight_bytes: int | None = None
    weight_type: str = ""


def work_of(kernel_type: str, inputs: list[Tensor] | None, outputs: list[Tensor] | None) -> Work:
    name, role = kernel_type.lower().replace("_", ""), role_of(kernel_type, kernel_type)
    if not inputs or outputs is None or not any(tensor.shape for tensor in inputs + outputs):
        return Work()
    if _PRODUCT.search(name):
        return _product(
            name, inputs, outputs, Capacity.EXPERTS if "group" in name or role is Role.EXPERTS else None
        )
    if _CONVOLUTION.fullmatch(name):
        return _convolution(name, inputs, outputs)
    if _COPIES_A_PART.fullmatch(name):
        inputs = outputs
    elif _ONLY_WRITES.fullmatch(name):
        inputs = []
    return Work(bytes=total_size(inputs + outputs) or None, capacity=_capacity(name, role, inputs))


def _capacity(name: str, role: Role, inputs: list[Tensor]) -> Capacity | None:
    if role is Role.EXPERT_EXCHANGE:
        return Capacity.EXCHANGE
    if role in _WITH_A_POOL or _ATTENTION.search(name):
        return Capacity.ATTENTION
    if role is Role.EXPERTS and not re.search("gating|topk", name):
        return Capacity.EXPERTS
    indexes = [tensor.elements for tensor in inputs if tensor.type in ("INT32", "INT64")]
    if role is Role.ATTENTION_HELPER and any(indexes):
        return Capacity.ATTENTION
    largest = max((tensor.elements for tensor in inputs), default=0)
    chooses = any(_LONGEST_PARAMETER < count < largest for count in indexes)
    return Capacity.TABLE if chooses or _LISTS_A_TABLE.search(name) else None


def _product(name: str, inputs: list[Tensor], outputs: list[Tensor], capacity: Capacity | None) -> Work:
    """Transposes are not recorded, so M and N come from the output, and K from the first input's size."""
    operands = [tensor for tensor in inputs if tensor.shape][:2]
    if len(operands) < 2 or not outputs or not outputs[0].elements or not operands[0].elements:
        return Work(capacity=capacity)
    (first, weight), result = operands, outputs[0]
    rows, columns = prod(result.plain_shape[:-1]), result.plain_shape[-1]
    depth, remainder = divmod(first.elements, rows)
    if remainder or depth not in first.plain_shape[-2:]:
        # The input is broadcast over a batch, or a fused collective gathers or scatters the rows.
        depth = first.plain_shape[-1]
        rows = max(rows, first.elements // depth)
    packed = first.type == "INT32"
    depth *= _INT4_IN_INT32 if packed else 1
    columns *= 2 if "swiglu" in name else 1  # the activation halves the product's width
    return Work(
        2 * rows * depth * columns,
        total_size([first, weight, result]),
        capacity,
        Precision.BITS_4 if packed else _PRECISIONS.get(first.bits or 0),
        rows,
        weight.size,
        "INT4" if weight.type == "INT32" else weight.type,
    )


def _convolution(name: str, inputs: list[Tensor], outputs: list[Tensor]) -> Work:
    """Each value of the forward result takes one channel's share of the filter, padded as it is listed."""
    size = total_size(inputs + outputs) or None
    backward = "backprop" in name
    if len(inputs) < 2 + backward or not outputs:
        return Work(bytes=size)
    result, weight = inputs[2] if backward else outputs[0], outputs[0] if "filter" in name else inputs[1]
    layout = result.format.partition(":")[0]
    if layout not in ("NCHW", "NCDHW", "NC1HWC0") or len(result.shape) < 4 or not result.elements:
        return Work(bytes=size)
    channels = result.shape[1] * (result.shape[-1] if layout == "NC1HWC0" else 1)
    return Work(
        2 * result.elements * weight.elements // channels, size, None, _PRECISIONS.get(result.bits or 0)
    )
