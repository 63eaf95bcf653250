"""An operator's name without the number of its variant."""

import re

import pandas as pd

# A tiling key, as in reshape_and_cache_200000000, may be followed by the kind of core.
_NUMBERED_SUFFIX = re.compile(r"(?<=[^_])(_\d{1,20}){1,4}(_mix_ai[cv])?$")
# torch.compile numbers the different kernels that it writes, and ROCm's products end in their tile sizes.
_GENERATED = re.compile(r"triton_(poi|red|per|tem|unk)_fused|Cijk_")


def without_suffix(texts: "pd.Series[str] | pd.Categorical") -> pd.Categorical:
    column = pd.Categorical(texts)
    names = [text if _GENERATED.match(text) else _NUMBERED_SUFFIX.sub("", text) for text in column.categories]
    return pd.Categorical(names).take(column.codes)
