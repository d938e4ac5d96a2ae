"""CMX 3600 edit decision lists."""

from pathlib import Path

from avspot.pipeline.export.exporter import FileExporter, printable
from avspot.pipeline.export.timecode import Timecode
from avspot.pipeline.scan.results import FileResult, Results


class Edl(FileExporter):
    """An edit decision list that plays the events one after another, each with a marker that names its label."""

    suffix = ".avspot.edl"

    def write(self, path: Path, results: Results, file: FileResult) -> None:
        assert file.recording
        clock, name = Timecode.of(file.recording), printable(file.path.name)
        tracks = "A" if not file.recording.picture else "B" if file.recording.sound else "V"
        lines = [f"TITLE: {name}", f"FCM: {'DROP' if clock.drop_frame else 'NON-DROP'} FRAME"]
        at = 0
        for number, event in enumerate(file.events, 1):
            source = clock.frames(event.interval)
            times = " ".join(map(clock.text, (source.start, source.stop, at, at + len(source))))
            lines += [
                "",
                f"{number:03}  AX       {tracks:5} C        {times}",
                f"* FROM CLIP NAME: {name}",
                f"* LOC: {clock.text(at)} GREEN   {printable(event.label)}",
            ]
            at += len(source)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
