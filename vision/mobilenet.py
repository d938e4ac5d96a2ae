"""The default picture features."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from avspot.core.arrays import Array
from avspot.core.extractor import Graphs
from avspot.core.mobilenet import CODE, mobilenet_graphs
from avspot.core.network import Network
from avspot.vision.celled import Celled


@dataclass(frozen=True, kw_only=True)
class MobileNet(Celled):
    """MobileNetV3-large: 960 features for each cell of 32 pixels, cached as the 160 that they are made from."""

    channels: ClassVar[int] = CODE

    def graphs(self) -> Graphs:
        return mobilenet_graphs()

    def expander(self, graphs: Graphs) -> Callable[[Array], Array]:
        expansion = Network(graphs["expansion"])
        return lambda rows: expansion(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:-1], -1)
