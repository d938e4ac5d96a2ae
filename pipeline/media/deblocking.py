"""Says when a picture can be decoded without the codec's loop filter, which is about an eighth of the work."""

from collections.abc import Sequence

import av
import numpy as np

from avspot.core.blocks import FrameSpec

_AMPLE_BITS_PER_PIXEL = 0.06
_FRAMES_JUDGED, _FEWEST_SHOTS, _LONGEST_SHOT_S = 10_000, 8, 5.0


def can_skip_loop_filter(stream: av.VideoStream, specs: Sequence[FrameSpec], frame_bits: float) -> bool:
    """Block edges must be faint and frames scaled far down. The footage must also be cut into short shots.

    Errors pile up until the next key frame, and would make a still scene seem to change.
    """
    short, long = sorted((stream.codec_context.width, stream.codec_context.height))
    faint = frame_bits > _AMPLE_BITS_PER_PIXEL * short * long
    shrinks = all(long >= 2 * spec.long_px and short >= 2 * spec.short_px for spec in specs)
    return faint and shrinks and _has_short_shots(stream)


def _has_short_shots(stream: av.VideoStream) -> bool:
    """An encoder puts a key frame at each cut, while a camera spaces them evenly."""
    keys = [entry.timestamp for entry in stream.index_entries[:_FRAMES_JUDGED] if entry.is_keyframe]
    if len(keys) <= _FEWEST_SHOTS:
        return False
    shorter_s, longer_s = np.quantile(np.diff(keys) * float(stream.time_base or 0), (0.25, 0.75))
    return bool(1.25 * shorter_s < longer_s <= _LONGEST_SHOT_S)
