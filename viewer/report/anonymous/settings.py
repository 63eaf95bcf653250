"""Options, variables, versions and the model. Numbers and switches stay, and words that are a choice."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from viewer.report.anonymous.removals import Removals, Removed
from viewer.report.anonymous.words import has_public_words, holds_address, with_public_words

_SETTING = re.compile(r"-{0,2}[A-Za-z_][\w.+-]*", re.ASCII)
_NUMBER = r"-?[0-9]{1,13}(?:\.[0-9]+)?(?:e-?[0-9]+|[kmg]i?b?)?"
_NUMBERS = re.compile(rf"(?i){_NUMBER}(?:(?:, ?| |-){_NUMBER})*")
_SWITCH = re.compile(r"(?i)|true|false|none|null|auto|on|off|[01]|\*\*\*")  # stars stand for a secret
# Even a number identifies something under such a name.
_IDENTIFYING = re.compile(
    r"(?i)(?:^|[^a-z])(?:host(?:name)?|addr(?:ess)?|ip|user(?:name)?|name|id|uid|key|token|secret|password)$"
)
# Settings that choose among a few words of the program's own.
_CHOICE = re.compile(
    r"(?i)(?:^|[^a-z])(?:dtype|type|mode|method|backend|policy|format|quantization|level|role|connector|runner|task"
    r"|convert|profiler|parser|impl|device|conf|algo|strategy|ops|kwargs|scaling)$"
)
_CHOICES = re.compile(r"[\w.,:;+-]{1,200}", re.ASCII)
_AFFINITY_WORDS = re.compile(r"npu(?=\d)")
_ALLOCATOR = re.compile(r"lib(?:jemalloc|tcmalloc(?:_minimal)?|mimalloc)\.so")
_VERSION = re.compile(
    r"(?i)v?\d{1,4}(?:\.\d{1,4}){0,4}(?:\.?(?:rc|dev|post|alpha|beta|[abt])\d{1,8}(?:\.\d{1,3})?)*"
)
_MODEL_FAMILY = re.compile(
    r"(?i)(?:open|meta-)?(?:qw[eq]n?|deepseek|llama|glm|chatglm|kimi|mi[sx]tral|gemma|phi|intern(?:lm|vl)|minicpm"
    r"|minimax|baichuan|ernie|pangu|hunyuan|gpt|opt|whisper|bge|llava|smollm)(?:\d+(?:\.\d+)?)?(?![a-z0-9])"
)
_MODEL_SIZE = re.compile(r"(?i)[aervk]?\d+(?:\.\d+)?(?:x\d+)?[bmke]?")
_PUBLISHERS = {
    "qwen",
    "deepseek-ai",
    "meta-llama",
    "zai-org",
    "moonshotai",
    "mistralai",
    "google",
    "vllm-ascend",
}
_CHIP_ROW = re.compile(
    r"^\|\s*(\d{1,4})\s+((?:Ascend\s?)?\d{3}[A-Z]{0,2}(?:[_-]?\d{1,4}[A-Za-z]?){0,2})\s*\|", re.MULTILINE
)


def public_settings(settings: Mapping[str, str], removals: Removals) -> dict[str, str]:
    public = {}
    for name, value in settings.items():
        shown = _name(name, removals)
        public[shown] = public_model(value, removals) if name == "--model" else _value(shown, value, removals)
    return public


def public_versions(versions: Mapping[str, str], removals: Removals) -> dict[str, str]:
    """Without a local part such as `+acme`."""
    public = {}
    for name, text in versions.items():
        version = _VERSION.match(text)
        rest = removals.stand_in(Removed.TEXT, text[version.end() if version else 0 :])
        public[_name(name, removals)] = version[0] if version else rest
    return public


def public_model(model: str, removals: Removals) -> str:
    """A published model's name tells much about a profile. Its folder tells nothing."""
    *folders, name = re.split(r"[/\\]", model.rstrip("/\\"))
    if not (family := _MODEL_FAMILY.match(name)) or holds_address(name):
        return removals.stand_in(Removed.MODEL, model)
    publisher = f"{folders[0]}/" if len(folders) == 1 and folders[0].lower() in _PUBLISHERS else ""
    if not publisher:
        removals.stand_in(Removed.PATH, "/".join(folders))
    rest = re.split(r"([-_])", name[family.end() :])
    words = (part if _MODEL_SIZE.fullmatch(part) else with_public_words(part, removals) for part in rest)
    return publisher + family[0] + "".join(words)


def public_npu_smi(output: str) -> str:
    """Only each device's number and chip. The rest lists processes and bus addresses."""
    return "\n".join(f"| {number} {chip} |" for number, chip in _CHIP_ROW.findall(output))


def _name(name: str, removals: Removals) -> str:
    if _SETTING.fullmatch(name) and has_public_words(name) and not holds_address(name):
        return name
    return "--" * name.startswith("-") + removals.stand_in(Removed.SETTING, name)


def _value(name: str, value: str, removals: Removals) -> str:
    if value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            public = _json(name, json.loads(value), removals)
            return json.dumps(public, ensure_ascii=False, separators=(",", ":"))
    if name == "LD_PRELOAD" and (allocator := _ALLOCATOR.search(value)):
        return f"{removals.value_of(name, value)}/{allocator[0]}"
    if name.endswith(".model"):
        return public_model(value, removals)
    return value if _is_public_value(name, value) else removals.value_of(name, value)


def _is_public_value(name: str, value: str) -> bool:
    if _SWITCH.fullmatch(value):
        return True
    if _IDENTIFYING.search(name) or name.endswith("›") or holds_address(value):
        return False
    is_choice = _CHOICE.search(name) and _CHOICES.fullmatch(value)
    return bool(_NUMBERS.fullmatch(value) or (is_choice and has_public_words(_AFFINITY_WORDS.sub("", value))))


def _json(name: str, value: object, removals: Removals) -> object:
    if isinstance(value, dict):
        keys = {key: _name(key, removals) for key in value}
        return {keys[key]: _json(f"{name}.{keys[key]}", item, removals) for key, item in value.items()}
    if isinstance(value, list):
        return [_json(name, item, removals) for item in value]
    if isinstance(value, str):
        return _value(name, value, removals)
    text = json.dumps(value)
    return value if _is_public_value(name, text) else removals.value_of(name, text)
