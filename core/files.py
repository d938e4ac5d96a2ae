"""Writing files so that nothing is half-written, and nothing of the user's is replaced unasked."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from avspot.core.errors import AvspotError

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a hidden path with the same suffix to write to; it becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def claim(path: Path, *, overwrite: bool) -> None:
    """Check, before a long job, that its output file may and can be written."""
    if path.is_dir():
        raise AvspotError(f"{path} is a folder; name a file to write")
    if path.exists() and not overwrite:
        raise AvspotError(f"{path} already exists; choose another name, or pass --overwrite to replace it")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise AvspotError(f"cannot write {path}: {folder} is not a writable folder")
