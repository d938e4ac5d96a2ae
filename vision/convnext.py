"""Picture features that know more kinds of thing than the default's, for about fifteen times the work."""

from dataclasses import dataclass
from typing import ClassVar

from avspot.core.extractor import Graphs
from avspot.core.weights import Weights, stored_graph
from avspot.vision.celled import Celled

WEIGHTS = Weights("timm/convnext_tiny.fb_in22k", "342f2588bb2ea79d793d0712c9be16ec6ae0149a")


@dataclass(frozen=True, kw_only=True)
class ConvNext(Celled):
    """ConvNeXt-tiny, trained on 22,000 classes: 768 features for each cell of 32 pixels."""

    channels: ClassVar[int] = 768

    def graphs(self) -> Graphs:
        def made() -> bytes:
            weights = WEIGHTS.load()
            from avspot.core.keras_export import to_onnx
            from avspot.vision.convnext_network import trunk

            return to_onnx(trunk(weights))

        return {"trunk": stored_graph("convnext-tiny-1", made)}
