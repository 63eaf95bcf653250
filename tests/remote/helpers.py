"""A user who confirms host keys, and short captures."""

from dataclasses import replace

from viewer.remote.capture import capture
from viewer.remote.observer import Controls, Observer, Secret
from viewer.remote.options import CaptureOptions, Load
from viewer.store.servers import Server
from viewer.support.progress import Progress

QUICK = Load(requests=2, max_tokens=4, prompt_tokens=8, warm_up=False, baseline=False)


class User(Observer):
    """`at` maps a stage to something to do as it begins."""

    def __init__(self, *, secrets=(), remember=False, trusts=True, stops=False, at=None):
        self.stages, self.warnings, self.samples, self.texts = [], [], [], []
        self.fingerprints, self.asked, self.offered = [], [], []
        self.arrivals = []
        self.on_landing = lambda arrival: None
        self.controls = Controls()
        self.progress = Progress(self._on_progress)
        self.on_text = lambda text: None
        self.at = at or {}
        self._secrets, self._remember, self._trusts, self._stops = list(secrets), remember, trusts, stops

    def capture(self, servers, destination, load=QUICK, **options):
        servers = (servers,) if isinstance(servers, Server) else tuple(servers)
        # A generous cap and no disk floor, so that a slow or full test machine changes nothing.
        options = {"max_seconds": 60, "min_free_bytes": 0, **options}
        return capture(
            CaptureOptions(servers, destination, load, **options), self, self.progress, self.controls
        )

    def on_stage(self, stage):
        self.stages.append(stage)
        self.at.get(stage, lambda: None)()

    def on_warning(self, text):
        self.warnings.append(text)

    def on_arrival(self, arrival):
        self.arrivals.append(arrival)
        self.on_landing(arrival)

    def on_metrics(self, sample):
        self.samples.append(sample)

    def confirm_host_key(self, host, algorithm, fingerprint):
        self.fingerprints.append(fingerprint)
        return self._trusts

    def ask_secret(self, request):
        self.asked.append(request)
        return Secret(self._secrets.pop(0), self._remember) if self._secrets else None

    def confirm_stop(self, server):
        self.offered.append(server)
        return self._stops

    def warned(self, words):
        return any(words in warning for warning in self.warnings)

    def _on_progress(self, text, fraction):
        self.texts.append(text)
        self.on_text(text)


def reach(vllm, sshd, **settings):
    return replace(Server(url=vllm.url, ssh=sshd.target, key_file=str(sshd.key_file)), **settings)


def through(relay, sshd):
    return f"{sshd.user}@127.0.0.1:{relay.port}"


def traces(folder):
    return [
        path.read_bytes()
        for path in sorted(folder.glob("*_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json"))
    ]


def is_whole(folder, vllm):
    """Whether the folder holds what the server analysed, byte for byte."""
    return bool(traces(folder)) and traces(folder) == traces(vllm.profile_dir)
