"""Label Studio's JSON export."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from avspot.pipeline.labels.format import LabelFormat
from avspot.pipeline.labels.frame_clock import frame_rate
from avspot.pipeline.labels.source import Entry, Source


class LabelStudio(LabelFormat):
    """Label Studio JSON export or webhook, with audio regions, timeline labels or tracked boxes."""

    suffixes = (".json",)

    def recognises(self, source: Source) -> bool:
        return bool(re.search(r'"annotations?"\s*:', source.text)) and '"result"' in source.text

    def read(self, source: Source) -> Iterator[Entry]:
        content = json.loads(source.text)
        for task in content if isinstance(content, list) else [content]:
            about = task.get("task", task)
            where, file = f"task {about.get('id', '')}", _file(about["data"])
            annotations = [
                a for a in task.get("annotations") or [task.get("annotation")] if a and not a.get("was_cancelled")
            ]
            if not annotations:
                source.warn(where, f"{file} was skipped or not annotated")
                continue
            yield Entry(file)
            for result in (result for annotation in annotations for result in annotation["result"]):
                value = result.get("value", {})
                if "ranges" in value:  # frames count from 1, and include the last
                    fps = _configured_rate(task) or frame_rate(source, file)
                    spans = [((frames["start"] - 1) / fps, frames["end"] / fps) for frames in value["ranges"]]
                elif "sequence" in value:  # a box holds from each enabled key frame to the next
                    times = [*(key["time"] for key in value["sequence"]), value.get("duration")]
                    spans = [
                        (times[n], times[n + 1] or times[n])
                        for n, key in enumerate(value["sequence"])
                        if key["enabled"]
                    ]
                else:
                    spans = [(value["start"], value["end"])] if "start" in value else []
                labels = value.get("timelinelabels") or value.get("labels")
                if spans and labels:
                    yield from (source.entry(where, *span, label, file) for span in spans for label in labels)
                else:
                    source.warn(where, f"left out a result of type {result.get('type')}, which is no labelled interval")


def _file(data: dict[str, Any]) -> str:
    """Without the server's address, or the prefix that an upload is given."""
    url = data.get("video") or data.get("audio") or next(iter(data.values()))
    name = re.split(r"[/=]", unquote(url if "?d=" in url else url.partition("?")[0]))[-1]
    return re.sub(r"^[0-9a-f]{8}-", "", name) if "/upload/" in url else name


def _configured_rate(task: dict[str, Any]) -> float | None:
    project = task.get("project")
    config = project.get("label_config", "") if isinstance(project, dict) else ""
    return float(match[1]) if (match := re.search(r'framerate="([\d.]+)"', config, re.IGNORECASE)) else None
