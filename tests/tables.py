import pandas as pd

from viewer.api.frames import data_frame


def assert_same_rows(one, other):
    """With equal types, numbers and order of names."""
    pd.testing.assert_frame_equal(data_frame(one), data_frame(other))
