"""OpenTimelineIO."""

from pathlib import Path

from opentimelineio import core, opentime, schema

from avspot.core.time import Interval
from avspot.pipeline.export.exporter import FileExporter, printable
from avspot.pipeline.export.timecode import Timecode
from avspot.pipeline.scan.results import FileResult, Results


class Otio(FileExporter):
    """A timeline that plays the events one after another, as clips named after their labels."""

    suffix = ".avspot.otio"

    def write(self, path: Path, results: Results, file: FileResult) -> None:
        assert file.recording
        clock = Timecode.of(file.recording)

        def time_range(interval: Interval) -> opentime.TimeRange:
            frames = clock.frames(interval)
            return opentime.TimeRange(*(opentime.RationalTime(n, float(clock.rate)) for n in (frames[0], len(frames))))

        timeline = schema.Timeline(printable(file.path.name), metadata={"avspot": {"drop_frame": clock.drop_frame}})
        whole = time_range(Interval(0, file.duration_s))
        for kind, stream in (("Video", file.recording.picture), ("Audio", file.recording.sound)):
            if stream:
                timeline.tracks.append(track := schema.Track(kind, kind=kind))
                for event in file.events:
                    source = schema.ExternalReference(file.path.as_uri(), whole)
                    about = {"avspot": {"score": event.score}}
                    track.append(schema.Clip(event.label, source, time_range(event.interval), about))
        path.write_text(core.serialize_json_to_string(timeline), encoding="utf-8")
