"""Label files and subtitles. `.avspot.` in their names keeps them from being taken for a person's labels."""

from pathlib import Path
from typing import ClassVar

from avspot.pipeline.export.exporter import FileExporter
from avspot.pipeline.labels.write import write_labels
from avspot.pipeline.scan.results import FileResult, Results


class _Labels(FileExporter):
    kind: ClassVar[str]

    def write(self, path: Path, results: Results, file: FileResult) -> None:
        write_labels(path, self.kind, file.events, file.recording)


class Audacity(_Labels):
    """An Audacity label track."""

    kind, suffix = "audacity", ".avspot.txt"


class Raven(_Labels):
    """A Raven selection table."""

    kind, suffix = "raven", ".avspot.selections.txt"


class Elan(_Labels):
    """An ELAN document."""

    kind, suffix = "elan", ".avspot.eaf"


class SubRip(_Labels):
    """SubRip subtitles."""

    kind, suffix = "srt", ".avspot.srt"


class WebVtt(_Labels):
    """WebVTT subtitles."""

    kind, suffix = "vtt", ".avspot.vtt"
