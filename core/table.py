"""Rows of plain values as data frames and as CSV."""

import csv
import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avspot.core.files import replacing

if TYPE_CHECKING:
    import pandas

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_frame(kind: type[Any], rows: Iterable[Any]) -> "pandas.DataFrame":
    """Instances of a dataclass, one column per field."""
    import pandas

    names = [field.name for field in dataclasses.fields(kind)]
    return pandas.DataFrame([[getattr(row, name) for name in names] for row in rows], columns=names)


def as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """UTF-8 CSV, written atomically. Pass numbers as numbers: a string such as "-1" counts as text."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, header))
        writer.writerows(map(as_text, row) for row in rows)
