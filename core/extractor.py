"""What turns frames or samples into rows of features.

An extractor's options are a frozen dataclass, which a recipe fills in. `start` loads what it needs and returns the
function that does the work. Extractors keep no state between calls, so results cannot depend on how a recording
arrives or is split between cores.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from avspot.core.arrays import Array, Floats, Image
from avspot.core.blocks import FrameSpec

Graphs = Mapping[str, bytes]
PictureFunction = Callable[[Sequence[Image]], Array]
SoundFunction = Callable[[Floats, int, int], Array]


@dataclass(frozen=True)
class Chunking:
    """How sound is cut for an extractor. Chunks start at multiples of `chunk_rows` on the recording's clock.

        |- before_s -|- step -|- step -| ... up to chunk_rows -|- after_s -|

    A live stream or a short clip gets a chunk's first steps alone, and their rows must equal the whole chunk's.
    Sound outside the recording is zeros. All three times must be whole numbers of samples.
    """

    rate_hz: int | None
    hop_s: float
    chunk_rows: int
    step_rows: int = 1
    before_s: float = 0.0
    after_s: float = 0.0


class Extractor(ABC):
    """What picture and sound extractors share.

    Stored detectors and cached features name an extractor by its kind and options, so its values must never change.
    Something better gets a new kind, or an option.
    """

    @property
    @abstractmethod
    def hop_s(self) -> float: ...

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """Of one row."""

    def columns(self) -> list[str]:
        """Names along the last axis of a row, or of what `expander` makes of it."""
        return [str(number) for number in range(self.shape[-1])]

    def narrowed(self, columns: Collection[str]) -> "Extractor":
        """The cheapest version of itself that still gives these columns."""
        return self

    def graphs(self) -> Graphs:
        """The ONNX graphs that it needs, made or downloaded now. A detector embeds them."""
        return {}

    def expander(self, graphs: Graphs) -> Callable[[Array], Array] | None:
        """Where rows are a compact code, the function from a row to the features that classifiers see."""
        return None


class PictureExtractor(Extractor):
    history: ClassVar[int] = 0
    """How many earlier frames a row depends on."""

    @property
    def still_rows(self) -> int:
        """While the picture stands still, one row in this many is worked out and the others repeat it."""
        return 1

    @property
    @abstractmethod
    def frames(self) -> FrameSpec: ...

    @property
    def hop_s(self) -> float:
        return self.frames.hop_s

    @abstractmethod
    def start(self, graphs: Graphs) -> PictureFunction:
        """A function of `history + 1` frames, oldest first, that gives the last one's row."""


class SoundExtractor(Extractor):
    @property
    @abstractmethod
    def chunking(self) -> Chunking: ...

    @property
    def hop_s(self) -> float:
        return self.chunking.hop_s

    @abstractmethod
    def start(self, graphs: Graphs) -> SoundFunction:
        """A function of (samples with their context, rate in Hz, number of rows) that gives those rows."""
