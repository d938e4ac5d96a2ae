"""The picture extractors that a recipe can name."""

from avspot.core.extractor import PictureExtractor
from avspot.core.parts import Table

PICTURE_EXTRACTORS: Table[PictureExtractor] = Table(
    "picture extractor",
    "avspot.vision",
    {
        "mobilenet": "mobilenet.MobileNet",
    },
)
