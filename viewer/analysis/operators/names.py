"""An operator's name without the number of its variant."""

import re

from viewer.model.texts import Texts

# A tiling key, as in reshape_and_cache_200000000, may be followed by the kind of core.
_NUMBERED_SUFFIX = re.compile(r"(?<=[^_])(_\d{1,20}){1,4}(_mix_ai[cv])?$")
# torch.compile numbers the different kernels that it writes, and ROCm's products end in their tile sizes.
_GENERATED = re.compile(r"triton_(poi|red|per|tem|unk)_fused|Cijk_")


def without_suffix(names: Texts) -> Texts:
    return names.converted(lambda name: name if _GENERATED.match(name) else _NUMBERED_SUFFIX.sub("", name))
