"""`avspot cut`."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from avspot.core.errors import AvspotError, MediaError
from avspot.core.files import StrPath, claim
from avspot.core.progress import progress
from avspot.core.table import to_frame
from avspot.core.time import Interval, merged
from avspot.pipeline.cut.reel import Excerpt, write_reel
from avspot.pipeline.export.wishes import known_label
from avspot.pipeline.media.probe import probe
from avspot.pipeline.scan.results import Results, read_results

if TYPE_CHECKING:
    import pandas

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Clip:
    """`start` and `end` are on the recording's clock."""

    file: Path
    start: float
    end: float
    output: Path


@dataclass(frozen=True)
class Cut:
    """`left_out` are the recordings that have changed since the scan, or cannot be read now."""

    clips: tuple[Clip, ...]
    left_out: tuple[Path, ...]

    def to_frame(self) -> "pandas.DataFrame":
        return to_frame(Clip, self.clips)


def cut(
    folder: StrPath,
    output: StrPath,
    *,
    label: str,
    separate: bool = False,
    pad_s: float = 0.0,
    best: int | None = None,
    overwrite: bool = False,
) -> Cut:
    """Join a label's events from a scan into one file, or with `separate` write each into the folder `output`.

    `pad_s` is added on both sides, and events that then touch become one clip. `best` keeps only that many events,
    those with the highest scores.
    """
    if not 0 <= pad_s < math.inf or (best is not None and best < 1):
        raise AvspotError("--pad must be zero or more, and --best at least 1")
    results, output = read_results(folder), Path(output)
    label = known_label(label, results.labels)
    excerpts, left_out = _excerpts(results, label, pad_s, best)
    if not excerpts:
        raise AvspotError(
            f"none of the recordings with {label!r} can be read" if left_out else f"{folder} has no {label!r} events"
        )
    if separate:
        reels = {output / _clip_name(number, excerpt): [excerpt] for number, excerpt in enumerate(excerpts, 1)}
    else:
        reels = {output: excerpts}
    sources = {file.path for file in results.files}
    for path in reels:
        claim(path, overwrite=overwrite)
        if path.exists() and path.resolve() in sources:
            raise AvspotError(f"{path} is one of the scanned recordings; choose another name")
    with progress("Cutting", sum(excerpt.interval.duration for excerpt in excerpts)) as advance:
        for path, reel in reels.items():
            write_reel(path, reel, advance)
    clips = (Clip(e.recording.path, e.interval.start, e.interval.end, path) for path in reels for e in reels[path])
    return Cut(tuple(clips), tuple(left_out))


def _excerpts(results: Results, label: str, pad_s: float, best: int | None) -> tuple[list[Excerpt], list[Path]]:
    found = [(file.path, event) for file in results.files for event in file.events if event.label == label]
    chosen = set(sorted(found, key=lambda pair: -pair[1].score)[:best])
    excerpts, left_out = [], []
    for file in results.files:
        intervals = [event.interval for event in file.events if (file.path, event) in chosen]
        if not (intervals and file.recording):
            continue
        try:
            if probe(file.path, measure=False).fingerprint != file.recording.fingerprint:
                raise MediaError(f"{file.path}: has changed since the scan")
        except MediaError as error:
            log.warning("left out %s", error)
            left_out.append(file.path)
            continue
        padded = (Interval(max(i.start - pad_s, 0), min(i.end + pad_s, file.duration_s)) for i in intervals)
        excerpts += [Excerpt(file.recording, interval) for interval in merged(padded)]
    return excerpts, left_out


def _clip_name(number: int, excerpt: Excerpt) -> str:
    suffix = ".mp4" if excerpt.recording.picture else ".wav"
    return f"{number:04}-{excerpt.recording.path.stem[:50]}-{excerpt.interval.start:.2f}s{suffix}"
