"""How a selected slice ties the host to the device."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.idle.hops import Hop, chain_of, tasks_under
from viewer.model.arrays import NONE, Int64s
from viewer.ui.views.timeline.items import Item, slice_item
from viewer.ui.views.timeline.rows import DEVICE_KINDS


@dataclass(frozen=True)
class Links:
    item: Item
    hops: list[Hop]
    tasks: Int64s  # sorted: the device slices that a host slice launched

    @property
    def chain(self) -> list[Item]:
        return [slice_item(self.item.source, hop.slice) for hop in self.hops if hop.slice != NONE]


def links_of(item: Item) -> Links:
    profile = item.source.profile
    on_device = profile.rank.slices.lanes[item.lane].kind in DEVICE_KINDS
    tasks = np.empty(0) if on_device else tasks_under(profile, item.number)
    return Links(item, chain_of(profile, item.number), np.sort(tasks).astype(np.int64))
