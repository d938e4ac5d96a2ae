"""Text in any script, shaped by Matplotlib from the fonts on this machine."""

import logging
import unicodedata
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import font_manager, ft2font
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

log = logging.getLogger(__name__)

_BUNDLED = "DejaVu Sans"
_WIDEST_PX = 4096


def font_families(texts: Iterable[str]) -> list[str]:
    """Families that hold every character of the texts between them, for Matplotlib to try in turn."""
    wanted = {letter for text in texts for letter in text if unicodedata.category(letter)[0] != "C"}
    wanted = _lacking(ft2font.FT2Font(font_manager.findfont(_BUNDLED)), wanted)
    families = [_BUNDLED]
    # Matplotlib's own list of fonts is cached, and misses any that were installed later.
    paths = font_manager.findSystemFonts() if wanted else []
    for path in sorted(paths, key=lambda path: ("sans" not in path.lower(), "regular" not in path.lower(), path)):
        try:
            font = ft2font.FT2Font(path)
            if not font.scalable or "lastresort" in font.postscript_name.lower() or _lacking(font, wanted) == wanted:
                continue
            font_manager.fontManager.addfont(path)
        except (OSError, RuntimeError):
            continue
        families.append(font.family_name)
        if not (wanted := _lacking(font, wanted)):
            break
    if wanted:
        log.warning("warning: no installed font has %s; install one that does, such as Noto", " ".join(sorted(wanted)))
    return families


def _lacking(font: ft2font.FT2Font, letters: set[str]) -> set[str]:
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def text_mask(text: str, families: list[str], size_px: float, height_px: int) -> Image.Image:
    """One line as a grey image, white on black. Lines of one size and height share their baseline."""
    text = " ".join(text.split())
    font = font_manager.FontProperties(family=families, size=size_px)
    canvas: Any = RendererAgg  # it has no type annotations
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # `font_families` has named what is missing
        width, _, _ = canvas(1, 1, 72).get_text_width_height_descent(text, font, ismath=False)
        renderer = canvas(min(int(width) + 4, _WIDEST_PX), height_px, 72)
        renderer.draw_text(renderer.new_gc(), 1, round(height_px / 2 + 0.36 * size_px), text, font, 0)
    return Image.fromarray(np.asarray(renderer.buffer_rgba())[..., 3].copy())
