"""The names in a trace. One stays if it has a form that the profilers write, and consists of public words."""

import re
import sys
from collections.abc import Collection
from functools import partial

from viewer.model.slices import OVERLAP_EXPOSED
from viewer.releases.vocabulary import ORDINARY_FUNCTION, PHASE_SCOPES, STEP_ANNOTATION
from viewer.report.anonymous.removals import Removals, Removed
from viewer.report.anonymous.words import has_public_words, holds_address, is_public_word, with_public_words

_PACKAGES = {
    *(
        "vllm",
        "vllm_ascend",
        "torch",
        "torch_npu",
        "torchair",
        "triton",
        "transformers",
        "tokenizers",
        "sglang",
    ),
    *(
        "numpy",
        "zmq",
        "uvloop",
        "uvicorn",
        "fastapi",
        "starlette",
        "ray",
        "megatron",
        "mindspeed",
        "xgrammar",
        "torchvision",
        "tqdm",
    ),
}
# People give these names to their own folders and scripts too.
_STANDARD_LIBRARY = sys.stdlib_module_names - {"code", "profile", "test", "site", "trace"}
_FRAME = re.compile(r"(?P<file>.*)(?P<line>\([0-9]{1,7}\)): (?P<function>.*)", re.DOTALL)
_INSTALLED = re.compile(r".*(?:(?:site|dist)-packages|/lib/python[\d.]+)/", re.DOTALL)
_CHECKOUT = re.compile(r".*(?<!/home)(?<!/Users)/(?=(?:vllm|vllm_ascend|triton|sglang)/)", re.DOTALL)
_MODULE = re.compile(r"nn\.Module: (?P<name>.*?)(?P<serial>_[0-9]{1,6})?", re.DOTALL)
_IDENTIFIER = r"[\w.:@#=<>()\[\],-]+"
_KNOWN_FORM = re.compile(
    rf"(?:(?:autograd::engine::evaluate_function|gpu_model_runner|schedule|llm_engine step): )?{_IDENTIFIER}"
    r"|<built-in (?:function \w+|method \w* of [\w.]+ object)>|<frozen [\w.]+>"
    r"|Mem(?:cpy|set) [\w ()>-]+"
    r"|(?i:event|notify|stream|context|write) (?i:record|wait|sync|value|wait event)"
    rf"|{re.escape(OVERLAP_EXPOSED)}"
    r"|Torch-Compiled Region(?:: [\d/]+)?|Pregraph bytecode|PyTorch Profiler \(\d+\)"
)
_ANNOTATION_WORDS = re.compile(r"(?:sq|sk)+(?=\d)")
_KERNEL = re.compile(r"(?![/.~])[\w.:;,@#/()\[\]\"-]+|(?:void |\w+::)[^/\\]*")  # the latter is C++
_SHAPES = re.compile(r'[0-9,;\[\] "-]*')
_LANE = re.compile(r"(?i)(?:thread|stream|plane|device) \d+|kernels|computing|communication|free")
_KNOWN_FILE = re.compile(
    r"(?:trace_view|communication(?:_matrix)?|profiler_(?:info|metadata)|capture_record|msprof|kernel_details"
    r"|op_(?:statistic|summary)|operator_(?:details|memory)|memory_record|npu_module_mem|step_trace_time"
    r"|analysis|ascend_pytorch_profiler)(?:_\d{1,5})?\.(?:json|csv|db)(?:\.gz)?"
)
_FIGURES = re.compile(r"[<>]?[0-9][0-9,.– -]{0,60}(?:%|[nµm]?s|min|[kMGT]?B)?")


class TraceNames:
    """`identities` are known hosts and users. They go even if they are public words, as `npu-node-3` is."""

    def __init__(self, removals: Removals, identities: Collection[str]) -> None:
        self._removals = removals
        telling = [re.escape(each) for each in identities if each and not is_public_word(each)]
        self._identity = re.compile(rf"(?i)(?<![a-z0-9])(?:{'|'.join(telling) or '(?!)'})(?![a-z0-9])")

    def name(self, name: str) -> str:
        """Of a frame, a module, a scope or a call."""
        if frame := _FRAME.fullmatch(name):
            return self._frame(frame["file"], frame["line"], frame["function"])
        if module := _MODULE.fullmatch(name):
            return f"nn.Module: {self.name(module['name'])}{module['serial'] or ''}"
        words = _ANNOTATION_WORDS.sub("_", name) if STEP_ANNOTATION.fullmatch(name) else name
        known = _KNOWN_FORM.fullmatch(name) or any(scope.fullmatch(name) for scope in PHASE_SCOPES.values())
        if known and has_public_words(words) and not self._identifies(name):
            return name
        return self._removals.stand_in(Removed.NAME, name)

    def kernel(self, name: str) -> str:
        """Also its type, shapes and formats. Kernels often end in a hash, so only the unknown words go."""
        if _SHAPES.fullmatch(name):
            return name
        if _KERNEL.fullmatch(name) and not self._identifies(name):
            return with_public_words(name, self._removals)
        return self.name(name)

    def lane(self, name: str) -> str:
        if _LANE.fullmatch(name) or name == OVERLAP_EXPOSED:
            return name
        head = _LANE.match(name)
        return " ".join(filter(None, [head and head[0], self._removals.stand_in(Removed.NAME, name)]))

    def quoted(self, value: str) -> str:
        """What a warning quotes: figures stay, and so do the names of the profiler's own files."""
        if _KNOWN_FILE.fullmatch(value) or (_FIGURES.fullmatch(value) and not holds_address(value)):
            return value
        return self._removals.stand_in(Removed.TEXT, value)

    def _identifies(self, name: str) -> bool:
        return holds_address(name) or bool(self._identity.search(name))

    def _frame(self, file: str, line: str, function: str) -> str:
        path = file.replace("\\", "/")
        folder = _INSTALLED.match(path) or (None if _is_public_file(path) else _CHECKOUT.match(path))
        inside = path[folder.end() :] if folder else path
        if not _is_public_file(inside) or self._identifies(f"{inside} {function}") or " " in function:
            # The findings treat such a function as `forward` differently, and its name tells nothing.
            ordinary = ORDINARY_FUNCTION.search(f"{line}: {function}") and has_public_words(function)
            hide = partial(self._removals.stand_in, Removed.CODE)
            return f"{hide(file)}{line}: {function if ordinary else hide(function)}"
        if folder:
            self._removals.stand_in(Removed.PATH, folder[0])
        file, function = (with_public_words(each, self._removals) for each in (inside, function))
        return f"{file}{line}: {function}"


def _is_public_file(path: str) -> bool:
    """Code that Python made itself has a file such as `<string>`."""
    package = path.split("/")[0].removesuffix(".py")
    return (
        package in _PACKAGES or package in _STANDARD_LIBRARY or bool(re.fullmatch(r"<[\w. ]+>[.\d]*", path))
    )
