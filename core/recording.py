"""A media file's metadata: cheap to make, and to send to a worker."""

from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from pathlib import Path


@dataclass(frozen=True, slots=True)
class PictureStream:
    """`width` and `height` are as a player shows them: upright, in square pixels."""

    codec: str
    width: int
    height: int
    frame_rate: Fraction | None


@dataclass(frozen=True, slots=True)
class SoundStream:
    codec: str
    rate_hz: int
    channels: int


@dataclass(frozen=True, slots=True)
class Recording:
    """`fingerprint` follows the content, not the name. `timecode` and `started` come from the file's metadata."""

    path: Path
    fingerprint: str
    duration_s: float
    picture: PictureStream | None
    sound: SoundStream | None
    timecode: str | None = None
    started: datetime | None = None
