"""Tells a picture that stands still from one in which anything at all has moved."""

import numpy as np

from avspot.core.arrays import Image

_PATCH_PX = 4
_NOISE_LEVELS = 6  # one pixel that changes by 100 levels is more than this, over its patch


def is_still(before: Image, now: Image) -> bool:
    """Whether every patch differs by no more than noise. Both sides must be multiples of 4 pixels."""
    change = np.maximum(before, now) - np.minimum(before, now)
    lines = change.reshape(-1, _PATCH_PX, change[0].size).sum(1, np.uint16).astype(np.float32)
    patches = lines.reshape(-1, 3 * _PATCH_PX) @ np.ones(3 * _PATCH_PX, np.float32)
    return bool(patches.max() <= _NOISE_LEVELS * 3 * _PATCH_PX**2)
