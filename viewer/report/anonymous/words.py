"""Words that public code uses too, and that therefore give nobody away."""

import re
from functools import cache

from viewer.releases import vocabulary
from viewer.report.anonymous.removals import Removals, Removed
from viewer.support.resources import resource_path

# A word with its digits, a number, or letters of another script. packaging/public_words.py splits alike.
_WORD = re.compile(r"(?:[A-Z]+(?![a-z])|[A-Z]?[a-z]+)[0-9]*|[0-9]+|[^\x00-\x7f]+")
_NUMBER = re.compile(r"x?[0-9]{1,8}")  # a longer one may be a telephone's or an account's
_ADDRESS = re.compile(
    r"\d\.\d+\.\d+\.\d|(?<!\d)(?:10|172|192)([_-])\d+\1\d+\1\d+"  # kernels have rows of numbers too
    r"|://|\w@\w+\.\w|(?:[0-9a-fA-F]{1,4}::?){3}[0-9a-fA-F]{1,4}\b"
)


@cache
def _public_words() -> frozenset[str]:
    return frozenset(resource_path("public_words.txt").read_text(encoding="ascii").split())


def is_public_word(word: str) -> bool:
    return word.lower() in _public_words() or bool(_NUMBER.fullmatch(word))


def has_public_words(name: str) -> bool:
    return all(map(is_public_word, _WORD.findall(name)))


def holds_address(name: str) -> bool:
    return bool(_ADDRESS.search(name))


@cache
def _telling_terms() -> re.Pattern[str]:
    """What the analysis looks for inside names, such as the `gemm` of `s16816gemm`. Its figures need them."""
    patterns = " ".join(value.pattern for value in vars(vocabulary).values() if isinstance(value, re.Pattern))
    terms = {term.lower() for term in re.findall(r"(?<!\\)[A-Za-z][a-z]{3,}", patterns)}
    return re.compile(f"(?i)((?:{'|'.join(sorted(terms, key=len, reverse=True))})[0-9]?)")


def with_public_words(name: str, removals: Removals) -> str:
    """`AcmeAttention` reads `‹1›Attention`, which still tells what kind of work it is."""

    def public(match: re.Match[str]) -> str:
        word, letters = match[0], match[0].rstrip("0123456789")
        if is_public_word(word):
            return word
        if is_public_word(letters):
            return letters + removals.stand_in(Removed.WORD, word[len(letters) :])
        parts = enumerate(_telling_terms().split(word))
        return "".join(part if place % 2 else removals.stand_in(Removed.WORD, part) for place, part in parts)

    return _WORD.sub(public, name)
