"""A recording encoded anew at a steady frame rate, with its own sound."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from avspot.core.arrays import Image
from avspot.core.blocks import Frame, FrameSpec
from avspot.core.recording import Recording
from avspot.core.time import TimeGrid
from avspot.pipeline.media.read import Reader
from avspot.pipeline.media.write import Writer
from avspot.pipeline.render.sound import RATE_HZ, channel_count, original_sound

_USUAL_FPS = Fraction(25)
_SLOWEST_FPS = 10  # slower pictures are repeated, so that labels over them can still change in time


@dataclass(frozen=True)
class Shape:
    """The size and rate of a copy's frames."""

    width: int
    height: int
    fps: Fraction = _USUAL_FPS

    @classmethod
    def of(cls, recording: Recording, *, most_px: float = math.inf, most_fps: int = 60) -> "Shape":
        """The recording's own, within limits. Sound alone gets a screen to draw on."""
        if not (picture := recording.picture):
            return cls(960, 360)
        scale = min(1, most_px / max(picture.width, picture.height))
        width, height = (max(2, round(side * scale / 2) * 2) for side in (picture.width, picture.height))
        fps = (picture.frame_rate or _USUAL_FPS).limit_denominator(1001) or _USUAL_FPS
        return cls(width, height, fps * math.ceil(_SLOWEST_FPS / fps) / math.ceil(fps / most_fps))

    def grid(self, recording: Recording, start_s: float = 0.0) -> TimeGrid:
        """One row per frame."""
        return TimeGrid.covering(float(1 / self.fps), recording.duration_s, start_s=start_s)


def every_frame(recording: Recording, shape: Shape, grid: TimeGrid) -> Generator[Image, None, None]:
    """An image for each row. Where there is no picture the last one stays, or black."""
    spec = FrameSpec(grid.hop_s, max(shape.width, shape.height), min(shape.width, shape.height))
    image, row = np.zeros((shape.height, shape.width, 3), np.uint8), grid.first
    with closing(iter(Reader(recording, [spec], start_s=grid.span.start))) as blocks:
        for block in blocks:
            if isinstance(block, Frame) and block.row < grid.stop:
                yield from (image for _ in range(row, block.row))
                image, row = block.image, block.row + 1
                yield image
    yield from (image for _ in range(row, grid.stop))


def write_copy(
    writer: Writer, recording: Recording, shape: Shape, grid: TimeGrid, images: Iterable[Image] | None, **options: str
) -> Iterator[float]:
    """Write the grid's time, giving the seconds done after each row. `options` are the picture encoder's."""
    if images is not None:
        writer.add_picture(shape.width, shape.height, shape.fps, codec=None, **options)
    if channels := channel_count(recording):
        writer.add_sound(RATE_HZ, channels).bit_rate = 96_000 * channels
    frames, written = iter(images or ()), 0
    total = round((recording.duration_s - grid.span.start) * RATE_HZ) if channels else 0
    with closing(original_sound(recording, grid.span.start)) as sound:
        for done in range(1, grid.count + 1):
            if images is not None:
                writer.frame(next(frames))
            while written < min(total, done * grid.hop_s * RATE_HZ):
                values = next(sound)[:, : total - written]
                writer.samples(values)
                written += values.shape[1]
            yield done * grid.hop_s
