"""The sound extractors that a recipe can name."""

from avspot.core.extractor import SoundExtractor
from avspot.core.parts import Table

SOUND_EXTRACTORS: Table[SoundExtractor] = Table(
    "sound extractor",
    "avspot.audio",
    {
        "whisper": "whisper.Whisper",
        "spectrum": "spectrum.Spectrum",
    },
)
