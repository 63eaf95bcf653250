"""Each real capture gives the release's totals, slice count and operators."""

import pytest

from tests.released.inputs import snapshot
from tests.released.shapes import numbers

RELEASED = snapshot("numbers")


@pytest.mark.parametrize("name", RELEASED)
def test_a_real_capture_gives_the_released_numbers(real, name):
    assert numbers(real[name]) == RELEASED[name]
