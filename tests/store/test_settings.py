import pytest

from viewer.store.folders import data_folder
from viewer.store.settings import RecentCapture, Settings, preferred_language, read_settings, write_settings
from viewer.support.errors import ViewerError

VERSION_1 = """{
 "version": 1, "language": "zh_CN", "theme": "dark",
 "recent": [{"path": "D:/抓取/run 1", "label": "eager"}],
 "geometry": "AdnQywAD", "splitters": {"gaps/0": [300, 200]}, "columns": {"operators/0": {"min_ns": false}}
}"""


def test_version_1_opens_and_survives_a_round_trip():
    (data_folder() / "settings.json").write_text(VERSION_1, encoding="utf-8")
    expected = Settings(
        "zh_CN",
        "dark",
        (RecentCapture("D:/抓取/run 1", "eager"),),
        "AdnQywAD",
        {"gaps/0": (300, 200)},
        {"operators/0": {"min_ns": False}},
    )
    assert read_settings() == expected
    write_settings(expected)
    assert read_settings() == expected
    assert preferred_language() == "zh_CN"


def test_without_a_file_the_system_decides():
    assert read_settings() == Settings()
    assert preferred_language() is None


@pytest.mark.parametrize("text", ["{", '{"version": 1, "theme": "pink"}', '{"version": 99}'])
def test_a_bad_file_is_an_error_but_stops_no_command(text):
    (data_folder() / "settings.json").write_text(text)
    with pytest.raises(ViewerError):
        read_settings()
    assert preferred_language() is None
