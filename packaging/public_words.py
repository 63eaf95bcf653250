"""Writes resources/public_words.txt: the words that an anonymous report may repeat from a trace.

Usage: python packaging/public_words.py FOLDER... Each folder is an unpacked public package: vllm,
vllm_ascend, torch, torch_npu, torchgen and triton. The words come from the names of its files, classes,
functions, settings and operators, and from those of the standard library's modules that a server runs in.
"""

import re
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_TARGET = Path(__file__).resolve().parent.parent / "resources" / "public_words.txt"
_STANDARD = (
    "asyncio concurrent multiprocessing logging json importlib threading queue selectors socket typing"
)
_SKIPPED_FOLDERS = {"test", "tests", "testing", "include", "third_party", "onnx", "benchmarks", "assets"}
_DEFINITION = re.compile(rb"^\s*(?:async def|def|class|- func:) (\w+)", re.MULTILINE)
_SETTING = re.compile(rb"^    (\w+): |\"(\w+)\"", re.MULTILINE)
_OPERATOR = re.compile(rb"\b(?:acl(?:nn|rt|mdl)|Hccl)[A-Z][A-Za-z0-9]+")
_WORD = re.compile(r"(?:[A-Z]+(?![a-z])|[A-Z]?[a-z]+)\d*")
# Seen in real traces and launch lines, but in none of those names.
_ALSO = """
aclose pows
aic aiv applications asgi backward0 backward1 basename capsule cors cub dictcomp dto endswith fractal
fromnumeric genexpr getframe getpid hcclall hcclsend hto httptools hwc0 listcomp mappingproxy multiarray
multipart nc1 ncl ncdhw pageable recvmsg repoint rpartition rstrip setcomp sgemm sglang sk sqe srt starlette
startswith tick traits unrolled uvicorn uvloop v1 v2 v3 v4 v5 v6 v7 v8 v9 xmma
"""
# Public code has these too, but in a name they are a reason for care.
_NEVER = {
    "secret",
    "secrets",
    "private",
    "password",
    "canary",
    "leak",
    "marker",
    "mk",
    "sentinel",
    "customer",
    "team",
}


def _names(path: Path) -> Iterator[bytes]:
    if path.suffix in (".py", ".pyi", ".yaml"):
        text = path.read_bytes()
        yield from (path.stem.encode(), path.parent.name.encode(), *_DEFINITION.findall(text))
        if "vllm" in str(path) and re.search(
            r"/(config/\w+|envs|ascend_config|cli_args)\.py$", path.as_posix()
        ):
            yield from map(b"".join, _SETTING.findall(text))
    elif path.suffix == ".so" and "npu" in str(path):
        yield from _OPERATOR.findall(path.read_bytes())
    elif path.is_dir() and "vllm_ascend" in path.parts:
        yield path.name.encode()  # its own operators have a folder each


def main(folders: list[Path]) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    paths = [
        path
        for name in _STANDARD.split()
        for path in (*library.glob(f"{name}.py"), *library.glob(f"{name}/**/*.py"))
    ]
    for folder in folders:
        paths += [
            path for path in folder.rglob("*") if not _SKIPPED_FOLDERS & {*path.relative_to(folder).parts}
        ]
    found = {word.lower() for path in paths for name in _names(path) for word in _WORD.findall(name.decode())}
    words = (found | {*_ALSO.split()}) - _NEVER
    _TARGET.write_text("\n".join(sorted(word for word in words if len(word) <= 24)) + "\n", encoding="ascii")


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]])
