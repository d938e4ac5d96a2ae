"""Shots from recordings, one after another in one file."""

import itertools
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from avspot.core.arrays import Image
from avspot.core.errors import AvspotError
from avspot.core.progress import Advance
from avspot.core.recording import Recording
from avspot.core.time import TimeGrid
from avspot.pipeline.export.shots import Shot
from avspot.pipeline.media.write import Writer, holds_picture, writing
from avspot.pipeline.render.copy import Shape, every_frame
from avspot.pipeline.render.sound import RATE_HZ, channel_count, original_sound


def write_reel(path: Path, shots: Sequence[Shot], advance: Advance) -> None:
    """The reel takes the commonest picture shape, and others get black bars. A sound format gets the sound alone."""
    shapes = Counter(Shape.of(s.recording) for s in shots if s.recording.picture and holds_picture(path))
    shape = shapes.most_common(1)[0][0] if shapes else None
    channels = max(channel_count(shot.recording) for shot in shots)
    if not (shape or channels):
        raise AvspotError(f"cannot write {path}: the recordings have no sound; name an .mp4 file")
    with writing(path) as writer:
        if shape:
            writer.add_picture(shape.width, shape.height, shape.fps)
        if channels:
            writer.add_sound(RATE_HZ, channels).bit_rate = 96_000 * channels
        reel = _Reel(writer, shape, channels)
        for shot in shots:
            reel.add(shot, advance)


class _Reel:
    """Sound is counted against the rows written so far, so the two cannot drift apart over many cuts."""

    def __init__(self, writer: Writer, shape: Shape | None, channels: int) -> None:
        self._writer, self._shape, self._channels = writer, shape, channels
        self._hop_s = float(1 / shape.fps) if shape else 0.01
        self._rows = self._samples = 0

    def add(self, shot: Shot, advance: Advance) -> None:
        recording = shot.recording
        grid = TimeGrid.covering(self._hop_s, shot.event.interval.end, start_s=shot.event.interval.start)
        total = round((self._rows + grid.count) * self._hop_s * RATE_HZ) if self._channels else 0
        silence = itertools.repeat(np.zeros((1, RATE_HZ // 10), np.float32))
        with (
            closing(self._images(recording, grid)) as images,
            closing(original_sound(recording, grid.span.start)) as own,
        ):
            sound = own if recording.sound else silence
            for _ in range(grid.count):
                self._rows += 1
                if self._shape:
                    self._writer.frame(next(images))
                while self._samples < min(total, self._rows * self._hop_s * RATE_HZ):
                    values = next(sound)[:, : total - self._samples]
                    self._writer.samples(np.broadcast_to(values, (self._channels, values.shape[1])))
                    self._samples += values.shape[1]
                advance(self._hop_s)

    def _images(self, recording: Recording, grid: TimeGrid) -> Generator[Image, None, None]:
        assert self._shape
        screen = np.zeros((self._shape.height, self._shape.width, 3), np.uint8)
        if not (picture := recording.picture):
            yield from itertools.repeat(screen)
            return
        scale = min(self._shape.width / picture.width, self._shape.height / picture.height)
        width, height = (max(1, round(side * scale)) for side in (picture.width, picture.height))
        top, left = (self._shape.height - height) // 2, (self._shape.width - width) // 2
        with closing(every_frame(recording, Shape(width, height, self._shape.fps), grid)) as frames:
            for image in frames:
                if image.shape[:2] == (height, width):  # else the picture turned on its side in mid-file
                    screen[top : top + height, left : left + width] = image
                yield screen.copy()
