"""A real OpenSSH server on loopback, for whoever runs the tests. It changes no account and no ~/.ssh."""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests.standins.waiting import wait_until

SSHD = shutil.which(
    "sshd", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin"])
)


def is_root():
    return hasattr(os, "geteuid") and os.geteuid() == 0


def write_key(path, passphrase="", kind="ed25519"):
    """Returns its fingerprint."""
    command = ["ssh-keygen", "-t", kind, "-a", "1", "-N", passphrase, "-f", path]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return next(word for word in said.split() if word.startswith("SHA256:"))


def require_mount_namespace():
    if not is_root() or subprocess.run(["sh", "-c", "unshare --mount true"], capture_output=True).returncode:
        pytest.skip("needs root, for a private mount namespace")


class Sshd:
    """With a `password`, it runs in a private mount namespace that has a shadow file of its own."""

    def __init__(self, folder, *, password=None, settings=""):
        if SSHD is None or not Path("/proc/self").exists():
            pytest.skip("needs Linux with OpenSSH's server (the package openssh-server)")
        self.folder = self.home = folder
        self.user = getpass.getuser()
        self.key_file = folder / "user_key"
        self.fingerprint = write_key(folder / "host_key")
        write_key(self.key_file)
        self.authorise(self.key_file)
        (folder / "tmp").mkdir()
        launcher = self._with_password(password) if password else []
        if is_root():
            Path("/run/sshd").mkdir(exist_ok=True)  # its empty jail, which the system's service would make
        for _attempt in range(5):  # another test may take the port first
            if self._start(launcher, settings + ("\nPasswordAuthentication yes" if password else "")):
                self.target = f"{self.user}@127.0.0.1:{self.port}"
                return
        pytest.fail(f"sshd did not start: {self.log}")

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def authorise(self, key_file):
        with (self.folder / "authorized_keys").open("ab") as keys:
            keys.write(key_file.with_suffix(".pub").read_bytes())

    def close(self):
        self._process.terminate()
        self._process.wait()

    def _start(self, launcher, settings):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        path = (
            f"{Path(__file__).parent / 'ssh_bin'}:/usr/bin:/bin:{Path(shutil.which('python3') or '.').parent}"
        )
        (self.folder / "config").write_text(
            f"""{settings}
            ListenAddress 127.0.0.1:{self.port}
            HostKey "{self.folder}/host_key"
            AuthorizedKeysFile "{self.folder}/authorized_keys"
            PidFile none
            StrictModes no
            UsePAM no
            PermitRootLogin yes
            PermitUserRC no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            MaxStartups 100
            LogLevel VERBOSE
            SetEnv "HOME={self.folder}" "TMPDIR={self.folder}/tmp" "PATH={path}"
            """
        )
        (self.folder / "log").write_text("")
        self._process = subprocess.Popen(
            [*launcher, SSHD, "-D", "-f", self.folder / "config", "-E", self.folder / "log"]
        )
        wait_until(lambda: "Server listening" in self.log or self._process.poll() is not None)
        return self._process.poll() is None

    def _with_password(self, password):
        require_mount_namespace()
        hashing = ["openssl", "passwd", "-6", "-stdin"]
        hashed = subprocess.run(hashing, input=password, capture_output=True, text=True, check=True).stdout
        shadow = self.folder / "shadow"
        shadow.write_text(f"{self.user}:{hashed.strip()}:19000:0:99999:7:::\n")
        return ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/shadow && exec "$@"', shadow]
