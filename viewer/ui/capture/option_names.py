"""The workflow's messages name options by their flags. In the window, they name the fields."""

import re

from viewer.support.i18n import N_, _

_CONNECTION, _LIMITS = N_("Connection options"), N_("Limits")
_FIELDS = {
    "--ssh": (N_("Server"), N_("SSH host")),
    "--container": (_CONNECTION, N_("Container")),
    "--exec-prefix": (_CONNECTION, N_("Exec prefix")),
    "--profile-dir": (_CONNECTION, N_("Profile directory")),
    "--python": (_CONNECTION, N_("Python")),
    "--model": (_CONNECTION, N_("Model")),
    "--ca-file": (_CONNECTION, N_("CA certificate")),
    "--requests": (N_("Load"), N_("Requests")),
    "--max-seconds": (_LIMITS, N_("Time cap")),
    "--min-free-gb": (_LIMITS, N_("Free disk")),
    "--ignore-unfinished": (_LIMITS, N_("Ignore unfinished output on the server")),
}
# Outside brackets, a flag such as --model may be another program's.
_FLAG = re.compile(r"(?<=[(（])--[a-z-]+(?=[)）])|--exec-prefix|--ignore-unfinished")


def with_field_names(text: str) -> str:
    return _FLAG.sub(lambda flag: " > ".join(map(_, _FIELDS.get(flag[0], ()))) or flag[0], text)
