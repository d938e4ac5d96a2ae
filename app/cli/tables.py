"""Rows as aligned columns of plain text."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len


def print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Cells are never wrapped, cut or read as markup, and control characters are shown as escapes."""
    table = [[_printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
