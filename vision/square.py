"""What encoders of square pictures share."""

from dataclasses import dataclass

from avspot.core.blocks import FrameSpec
from avspot.core.extractor import PictureExtractor
from avspot.core.options import Count, Positive


@dataclass(frozen=True, kw_only=True)
class Square(PictureExtractor):
    """It sees one frame each `hop_s`, stretched to a square."""

    hop_s: Positive = 0.2
    size_px: Count = 224

    @property
    def frames(self) -> FrameSpec:
        return FrameSpec(self.hop_s, self.size_px, self.size_px)
