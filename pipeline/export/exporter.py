"""What an export format does. `path` is a hidden file, which takes its real name once it is complete."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from avspot.pipeline.scan.results import FileResult, Results


class ScanExporter(ABC):
    """Writes one file for the whole scan."""

    name: ClassVar[str]

    @abstractmethod
    def write(self, path: Path, results: Results) -> None: ...


class FileExporter(ABC):
    """Writes a file for each recording that did not fail, named after it."""

    suffix: ClassVar[str]

    @abstractmethod
    def write(self, path: Path, results: Results, file: FileResult) -> None: ...


def printable(text: object) -> str:
    """A name on one line, with control characters and bytes that are not text shown as escapes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
