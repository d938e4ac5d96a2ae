"""What encoders that describe each cell of a frame share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval, MultipleOf

from avspot.core.arrays import Array, Image
from avspot.core.blocks import FrameSpec
from avspot.core.extractor import Graphs, PictureExtractor, PictureFunction
from avspot.core.network import Network
from avspot.core.options import Positive

CELL_PX = 32
Side = Annotated[int, Interval(ge=CELL_PX, le=1024), MultipleOf(CELL_PX)]


@dataclass(frozen=True, kw_only=True)
class Celled(PictureExtractor):
    """Its graph `trunk` gives `channels` values for each cell of 32 pixels."""

    channels: ClassVar[int]

    hop_s: Positive = 0.4
    long_px: Side = 288
    short_px: Side = 224

    @property
    def frames(self) -> FrameSpec:
        return FrameSpec(self.hop_s, self.long_px, self.short_px)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.long_px // CELL_PX) * (self.short_px // CELL_PX), self.channels

    def start(self, graphs: Graphs) -> PictureFunction:
        trunk = Network(graphs["trunk"])

        def extract(frames: Sequence[Image]) -> Array:
            return trunk(frames[-1][None]).reshape(self.shape)

        return extract
