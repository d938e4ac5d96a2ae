"""What encoders that describe each cell of a frame share."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Interval, MultipleOf

from avspot.core.arrays import Array
from avspot.core.blocks import FrameSpec
from avspot.core.extractor import PictureExtractor
from avspot.core.options import Positive

STEP_PX = 32
Side = Annotated[int, Interval(ge=2 * STEP_PX, le=1024), MultipleOf(STEP_PX)]


@dataclass(frozen=True, kw_only=True)
class Sized(PictureExtractor):
    """Extractors with the same three options share their frames, which are then scaled only once."""

    hop_s: Positive = 0.4
    long_px: Side = 288
    short_px: Side = 224

    @property
    def frames(self) -> FrameSpec:
        return FrameSpec(self.hop_s, self.long_px, self.short_px)


@dataclass(frozen=True, kw_only=True)
class Celled(Sized):
    """Cells are 64 pixels wide and overlap by half. Each has `features` of the `whole`, and as many of its `part`s.

    Classifiers see a row as (down, across, features). A picture that stands still is looked at once each `still_s`.
    """

    features: ClassVar[int]

    still_s: Annotated[float, Interval(ge=0, le=60)] = 4.0

    @property
    def still_rows(self) -> int:
        return max(1, round(self.still_s / self.hop_s))

    @property
    def grid(self) -> tuple[int, int]:
        """Cells down and across."""
        return self.short_px // STEP_PX - 1, self.long_px // STEP_PX - 1

    def columns(self) -> list[str]:
        return [f"{kind}.{unit}" for kind in ("whole", "part") for unit in range(self.features)]

    def on_grid(self, cells: Array) -> Array:
        """An upright picture gets the same grid as a wide one, from its nearest cells."""
        if cells.shape[:2] == self.grid:
            return cells
        nearest = (np.linspace(0, own - 1, count).round() for own, count in zip(cells.shape, self.grid, strict=False))
        return np.asarray(cells[np.ix_(*(places.astype(int) for places in nearest))])
