import numpy as np
import pandas as pd

from tests.analysis.operators.operator_rows import at, between, kernel, profile_of
from viewer.analysis.memory import ALLOCATED, CURVE_BINS, RESERVED, memory_use, why_no_memory
from viewer.api import open_capture
from viewer.model.arrays import NONE
from viewer.model.rank import Counter
from viewer.model.rows import Rows


def with_memory(times_us, sizes, **more):
    counter = Counter("Memory", ALLOCATED, "B", np.array([at(t) for t in times_us]), np.array(sizes, float))
    return profile_of([kernel("K", 0, 1)], counters=(counter,), **more)


def test_a_range_starts_from_the_reading_in_force():
    profile = with_memory([0, 10, 20, 30], [100, 900, 300, 400])
    peaks = {
        span: memory_use(profile, between(*span)).curves[ALLOCATED].peak_bytes
        for span in [(0, 10), (15, 25), (20, 30), (50, 60)]
    }
    assert peaks == {(0, 10): 100, (15, 25): 900, (20, 30): 300, (50, 60): 400}
    assert memory_use(profile, between(-9, 0)).curves == {}


def test_thinning_keeps_a_brief_peak():
    sizes = np.tile([5, 6], 25_000)
    sizes[31_337] = 1000
    curve = memory_use(with_memory(range(len(sizes)), sizes)).curves[ALLOCATED]
    assert len(curve.time) < 4 * CURVE_BINS
    assert (curve.size_bytes.max(), curve.peak_ns) == (1000, at(31_337))


def test_allocations_come_largest_first_and_know_the_peak():
    rows = [("early", 50, at(0), at(10)), ("kept", 20, at(1), NONE), ("big", 800, at(10), at(20))]
    keys = ("name", "size_bytes", "allocated_ns", "released_ns")
    allocations = Rows.of([dict(zip(keys, row, strict=True)) for row in rows])
    profile = with_memory([0, 10, 20], [70, 820, 20], allocations=allocations)
    table = memory_use(profile).allocations.tuples("name", "lifetime_ns", "at_peak")
    assert list(table) == [("big", 10_000, True), ("early", 10_000, False), ("kept", NONE, True)]
    assert memory_use(profile, between(25, 30)).allocations["name"].tolist() == ["kept"]


def test_real_peaks_equal_the_files(captures):
    capture = captures / "train-text-level1"
    use = memory_use(open_capture(capture).load())
    record = pd.read_csv(min(capture.rglob("memory_record.csv"))).query("Component == 'PTA+GE'")
    assert use.curves[ALLOCATED].peak_bytes == round(record["Total Allocated(MB)"].max() * 2**20)
    assert use.curves[RESERVED].peak_bytes == round(record["Total Reserved(MB)"].max() * 2**20)
    assert "profile_memory=True" in why_no_memory(open_capture(captures / "mlp-cann91").load())
