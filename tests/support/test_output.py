import pytest

from viewer.support.errors import ViewerError
from viewer.support.files import replacing
from viewer.support.units import format_duration, format_share


@pytest.mark.parametrize(
    ("ns", "text"),
    [(0, "0"), (999, "999 ns"), (999_600, "1.00 ms"), (10_361_600, "10.4 ms"), (None, "not recorded")],
)
def test_durations_have_three_digits(ns, text):
    assert format_duration(ns) == text


def test_a_part_is_never_rounded_to_none_or_all():
    assert [format_share(share) for share in (0, 1e-6, 0.017, 0.99999, 1)] == [
        "0%",
        "<0.1%",
        "1.7%",
        ">99.9%",
        "100%",
    ]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def fill_the_disk(path):
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "report").write_text("old")
    with pytest.raises(ViewerError, match="No space left"):
        fill_the_disk(tmp_path / "report")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("report", "old")]
