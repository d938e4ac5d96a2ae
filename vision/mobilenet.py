"""The default picture features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval, MultipleOf

from avspot.core.arrays import Array, Image
from avspot.core.blocks import FrameSpec
from avspot.core.extractor import Graphs, PictureExtractor, PictureFunction
from avspot.core.mobilenet import CELL_PX, CODE, mobilenet_graphs
from avspot.core.network import Network
from avspot.core.options import Positive

Side = Annotated[int, Interval(ge=CELL_PX, le=1024), MultipleOf(CELL_PX)]


@dataclass(frozen=True, kw_only=True)
class MobileNet(PictureExtractor):
    """MobileNetV3-large: 960 features for each cell of 32 pixels, cached as the 160 that they are made from."""

    hop_s: Positive = 0.4
    long_px: Side = 288
    short_px: Side = 224

    @property
    def frames(self) -> FrameSpec:
        return FrameSpec(self.hop_s, self.long_px, self.short_px)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.long_px // CELL_PX) * (self.short_px // CELL_PX), CODE

    def graphs(self) -> Graphs:
        return mobilenet_graphs()

    def start(self, graphs: Graphs) -> PictureFunction:
        trunk = Network(graphs["trunk"])

        def extract(frames: Sequence[Image]) -> Array:
            return trunk(frames[-1][None]).reshape(self.shape)

        return extract

    def expander(self, graphs: Graphs) -> Callable[[Array], Array]:
        expansion = Network(graphs["expansion"])
        return lambda rows: expansion(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:-1], -1)
