"""The colours that labels have, in the page and in rendered videos. All are light enough to carry dark text."""

PALETTE = ("#4fd6a4", "#ffb84d", "#6cb2ff", "#ff7fa5", "#bd9bff", "#d8de58", "#55d7e8", "#ff8f66", "#9fdc7c", "#e9a3e6")


def label_colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]
