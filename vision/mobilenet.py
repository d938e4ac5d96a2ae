"""The default picture features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval, MultipleOf

from avspot.core.arrays import Array, Image
from avspot.core.blocks import FrameSpec
from avspot.core.extractor import Graphs, PictureExtractor, PictureFunction
from avspot.core.network import Network
from avspot.core.options import Positive
from avspot.core.weights import Weights, stored_graph

WEIGHTS = Weights("timm/mobilenetv3_large_100.ra_in1k", "96f46a1c52932f27492dff66c72378eb99b443a7")
CELL_PX = 32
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
        return (self.long_px // CELL_PX) * (self.short_px // CELL_PX), 160

    def graphs(self) -> Graphs:
        def made(part: str) -> bytes:
            weights = WEIGHTS.load()
            from avspot.core.keras_export import to_onnx
            from avspot.vision import mobilenet_network

            return to_onnx(getattr(mobilenet_network, part)(weights))

        return {part: stored_graph(f"mobilenet-{part}-{self.revision}", made, part) for part in ("trunk", "expansion")}

    def start(self, graphs: Graphs) -> PictureFunction:
        trunk = Network(graphs["trunk"])

        def extract(frames: Sequence[Image]) -> Array:
            return trunk(frames[-1][None]).reshape(self.shape)

        return extract

    def expander(self, graphs: Graphs) -> Callable[[Array], Array]:
        expansion = Network(graphs["expansion"])
        return lambda rows: expansion(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:-1], -1)
