"""The time and memory of a command, with every process that it starts."""

import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

_SAMPLE_SECONDS = 0.02
_SAMPLES_PER_CENSUS = 10  # looking for new processes costs more than reading their memory


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float  # the highest sum of resident sizes, which counts shared libraries once a process
    output: str


def measure(command: list, environment: dict | None = None) -> Cost:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        root = psutil.Popen(command, stdout=output, stderr=errors, env=environment)
        family, cpu, peak, samples = [root], {}, 0, 0
        while root.poll() is None:
            if samples % _SAMPLES_PER_CENSUS == 0:
                with suppress(psutil.Error):
                    family = [root, *root.children(recursive=True)]
            resident = 0
            for process in family:
                with suppress(psutil.Error):
                    resident += process.memory_info().rss
                    cpu[process.pid] = sum(process.cpu_times()[:2])
            peak, samples = max(peak, resident), samples + 1
            time.sleep(_SAMPLE_SECONDS)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if root.returncode:
            failure = subprocess.CalledProcessError(root.returncode, command)
            failure.add_note(errors.read().decode(errors="replace")[-3000:])
            raise failure
        return Cost(seconds, sum(cpu.values()), peak / 1e6, output.read().decode())
