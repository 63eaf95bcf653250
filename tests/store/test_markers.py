import pytest

from viewer.store.markers import Marker, change_markers, markers_path, read_markers
from viewer.support.errors import ViewerError

EPOCH = 1_736_412_474_714_258_991
VERSION_1 = """{"version": 1, "capture": "/data/run",
 "markers": [{"name": "首 token", "start_ns": 1736412474714258991, "end_ns": 1736412474714258992}]}"""


def store(capture, text):
    markers_path(capture).parent.mkdir(parents=True, exist_ok=True)
    markers_path(capture).write_text(text, encoding="utf-8")


def test_version_1_opens_to_the_nanosecond(tmp_path):
    store(tmp_path, VERSION_1)
    assert read_markers(tmp_path) == [Marker("首 token", EPOCH, EPOCH + 1)]


def test_changes_add_up_in_time_order_and_stay_out_of_the_capture(tmp_path):
    late, early, gone = Marker("late", 9, 9), Marker("early", 1, 5), Marker("gone", 3, 3)
    change_markers(tmp_path, add=[late, gone])
    change_markers(tmp_path, add=[early], remove=[gone])
    assert read_markers(tmp_path) == [early, late]
    assert read_markers(tmp_path / "another") == []
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["{", '{"version": 2}'])
def test_a_file_that_cannot_be_read_is_not_overwritten(tmp_path, text):
    store(tmp_path, text)
    with pytest.raises(ViewerError):
        change_markers(tmp_path, add=[Marker("new", 1, 1)])
    assert markers_path(tmp_path).read_text(encoding="utf-8") == text
