"""A server's URL, from whatever was pasted."""

import pytest

from viewer.remote.server.address import parse_address
from viewer.support.errors import ViewerError


@pytest.mark.parametrize(
    ("pasted", "base"),
    [
        (" npu1:8000/ ", "http://npu1:8000"),
        ("http://npu1:8000/v1", "http://npu1:8000"),
        ("https://me:pw@gate/llm/v1/chat/completions?key=1", "https://gate/llm"),
        ("http://[::1]:8000/v1/", "http://[::1]:8000"),
        ("http://gate/v1/team", "http://gate/v1/team"),
    ],
)
def test_pasted_urls(pasted, base):
    assert parse_address(pasted).base == base


@pytest.mark.parametrize("url", ["", "ftp://x", "http://me:pw@x:port", "http://", "a b", "http://[", "a..b"])
def test_bad_urls(url):
    with pytest.raises(ViewerError) as caught:
        parse_address(url)
    assert "pw" not in str(caught.value)


def test_a_bad_url_is_not_repeated_with_its_password():
    with pytest.raises(ViewerError) as caught:
        parse_address("http://me:SEC/RET@host:8000")

    assert caught.value.subject == "host:8000"
