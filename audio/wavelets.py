"""Statistics of wavelet and wavelet-packet coefficients."""

from dataclasses import dataclass

import numpy as np
import pywt

from avspot.audio.framed import Describe, Framed, decibels
from avspot.core.arrays import Array, Floats
from avspot.core.extractor import Graphs
from avspot.core.options import Count

_STATISTICS = ("energy_db", "share", "entropy", "crest")


@dataclass(frozen=True, kw_only=True)
class Wavelets(Framed):
    """The energy, share of energy, entropy and crest factor of each wavelet band, from low to high.

    The bands are octaves, or with `packets` 2 ** `levels` bands of equal width.
    """

    wavelet: str = "db4"
    levels: Count = 4
    packets: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise ValueError(f"wavelet {self.wavelet!r} is not a discrete wavelet of PyWavelets, such as haar or db4")
        if self.levels > (most := pywt.dwt_max_level(self.frame, self.wavelet)):
            raise ValueError(f"levels {self.levels} must be at most {most} for this frame_s and wavelet")

    def names(self) -> list[str]:
        bands = 2**self.levels if self.packets else self.levels + 1
        return [f"{'packet' if self.packets else 'octave'}{n}_{name}" for name in _STATISTICS for n in range(bands)]

    def describer(self, graphs: Graphs) -> Describe:
        def describe(frames: Floats) -> Array:
            energy, entropy, crest = np.stack([_statistics(band) for band in self._bands(frames)], axis=-1)
            return np.hstack([decibels(energy / self.frame), _shares(energy), entropy, crest])

        return describe

    def _bands(self, frames: Floats) -> list[Floats]:
        frames = frames.copy()  # PyWavelets refuses read-only views
        if not self.packets:
            return list(pywt.wavedec(frames, self.wavelet, "periodization", self.levels))
        tree = pywt.WaveletPacket(frames, self.wavelet, "periodization", self.levels)
        return [node.data for node in tree.get_level(self.levels, "freq")]


def _shares(energy: Floats) -> Floats:
    return np.asarray(energy / np.maximum(energy.sum(1, keepdims=True), 1e-12))


def _statistics(band: Floats) -> list[Floats]:
    """Each frame's energy, entropy in bits, and peak over root mean square."""
    energy, shares = np.sum(band**2, axis=1), _shares(band**2)
    return [energy, -np.sum(shares * np.log2(np.maximum(shares, 1e-12)), 1), np.sqrt(shares.max(1) * band.shape[1])]
