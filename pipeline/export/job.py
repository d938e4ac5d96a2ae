"""`avspot export`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from avspot.core.files import StrPath
from avspot.pipeline.export.publish import publish
from avspot.pipeline.export.wishes import Wishes
from avspot.pipeline.scan.results import Results
from avspot.pipeline.scan.store import writing


def export(
    folder: StrPath,
    *,
    formats: str | Iterable[str] = (),
    threshold: float | Mapping[str, float] | None = None,
    name_time: str | None = None,
    overwrite: bool = False,
) -> Results:
    """Write a scan folder's results again from its kept scores. Neither recordings nor detector are needed.

    `formats` are added to those that the folder has. `threshold` is one probability, or one per label; labels that
    it leaves out get the detector's own, so `{}` undoes every change. `name_time` is a `strptime` pattern that
    finds a recording's start in its path. `overwrite` replaces exports that a person has edited.
    """
    wishes = Wishes.of(formats, threshold, name_time)
    with writing(Path(folder)) as store:
        wishes.apply(store, overwrite=overwrite)
        return publish(store, overwrite=overwrite)
