"""A kernel's type, inferred from its name where the capture does not record it."""

import re

_SERIAL_NUMBERS = re.compile(r"(_+\d+)*+_*$")
_ACLNN_KERNEL = re.compile(r"aclnn[A-Za-z0-9]+_[A-Za-z0-9]+_(.+)")
_GRAPH_NODE_TYPE = re.compile(r"trans_([A-Za-z]+)_\d+|[A-Z]\w*\d_(MemSet)|([A-Z]\w*?[A-UW-Za-z](?:V\d)?)\d+")
_INNERMOST_TEMPLATE = re.compile(r"<[^<>]*>")
_LONGEST_SIGNATURE = 4000


def type_from_name(name: str) -> str:
    """aclnnAdd_AddAiCore_Add is an Add, and Conv2D12 the twelfth node of type Conv2D."""
    if match := _ACLNN_KERNEL.fullmatch(name):
        return match[1]
    if len(name) < 200 and (match := _GRAPH_NODE_TYPE.fullmatch(name)):
        return match[match.lastindex or 0]
    return name


def collective_type(name: str) -> str:
    return _SERIAL_NUMBERS.sub("", name[:500].partition("(")[0], count=1) or name


def function_name(signature: str) -> str:
    """A GPU's kernels bear C++ signatures: `void at::native::gemm<float, 4>(int)` is a gemm."""
    text, replaced = signature[:_LONGEST_SIGNATURE].replace("(anonymous namespace)::", ""), 1
    while replaced:
        text, replaced = _INNERMOST_TEMPLATE.subn("", text)
    words = re.split(r"[(<]", text, maxsplit=1)[0].split()
    return words[-1].rpartition("::")[2] if words else signature
