"""Bytes as text, and file names as people can read them."""

import json
import logging
import re

_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_A_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")
_WORD = re.compile(r"[^/\s]+", re.ASCII)

# It would tell the terminal of each byte that no encoding fits, without naming the file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode(data: bytes) -> str:
    """Statistical detectors misread a file with only a word or two of Chinese, so the order is given."""
    from bs4.dammit import UnicodeDammit  # late, as it takes 50 ms and is seldom needed

    encodings = [json.detect_encoding(data), "gb18030", "cp1252"]
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def readable(name: object) -> str:
    """A path, or a text with one in it, to be shown and not to be opened.

    Python keeps the bytes of a name that is not UTF-8, such as the GBK that `unzip` leaves, as surrogates.
    No terminal, table or file accepts those.
    """
    text = str(name)
    return _WORD.sub(_decoded_word, _NOT_A_BYTE.sub("\ufffd", text)) if _SURROGATE.search(text) else text


def _decoded_word(word: re.Match[str]) -> str:
    return decode(word[0].encode(errors="surrogateescape")) if _SURROGATE.search(word[0]) else word[0]
