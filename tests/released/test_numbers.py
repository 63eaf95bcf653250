"""Each real capture gives the release's totals, slice count and operators."""

import pytest

from tests.released.inputs import snapshot
from tests.released.shapes import numbers

RELEASED = snapshot("numbers")
# The release counted the 32 kernels with which DeepEP exchanges tokens as computing.
CORRECTED = {
    "deepep-train": {
        "computing_ns": 124_338_000,
        "communication_ns": 113_030_000,
        "communication_exposed_ns": 4_162_000,
        "operator_rows": 39,
        "operator_calls": 931,
        "operator_total_ns": 131_011_000,
        "operators_sha256": "76ec57ef11a0",
    }
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_real_capture_gives_the_released_numbers(real, name):
    assert numbers(real[name]) == [rank | CORRECTED.get(name, {}) for rank in RELEASED[name]]
