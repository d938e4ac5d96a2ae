"""The steps of a scan: find what is new, score it, keep each result, write the exports."""

import logging
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path

from avspot.core.errors import AvspotError
from avspot.core.files import claim
from avspot.pipeline.detector.file import load_detector
from avspot.pipeline.detector.model import Detector
from avspot.pipeline.export.publish import publish, whole_scan_exports
from avspot.pipeline.export.wishes import Wishes
from avspot.pipeline.media.find import Found, find_media
from avspot.pipeline.scan.names import unique_names
from avspot.pipeline.scan.results import FileResult, Results
from avspot.pipeline.scan.schedule import Runner, finished_files, on_this_machine
from avspot.pipeline.scan.store import DATABASE, Settings, Store, writing
from avspot.pipeline.scan.task import Scored
from avspot.pipeline.scan.verdict import AGAIN, keep
from avspot.pipeline.scan.workers import Workers

log = logging.getLogger(__name__)

_FOLDER = "folder"  # the stamp of a row that stands for a folder that could not be searched


@dataclass(frozen=True)
class Scan(Results):
    """The files under the paths that were given: `scanned` of them in this run, and the rest in earlier ones."""

    scanned: int
    strays: int


@dataclass(frozen=True)
class _Due:
    name: str
    stamp: str
    size: int


def run(
    workers: Workers,
    paths: list[Path],
    folder: Path,
    wishes: Wishes,
    *,
    jobs: int | None,
    cluster: str | None,
    overwrite: bool,
) -> Scan:
    fresh = _settings(load_detector(workers.setup.detector))
    wishes.thresholds_for(fresh.labels)
    roots = [Path(os.path.realpath(p)) if p.is_dir() else Path(os.path.realpath(p.parent), p.name) for p in paths]
    found = find_media(roots, exclude={folder.resolve()} - set(roots))
    if not found.media:
        raise AvspotError(f"there are no recordings in {', '.join(map(str, paths))}")
    is_scan = (folder / DATABASE).exists()
    for name in [DATABASE, *whole_scan_exports(wishes.formats)]:
        claim(folder / name, overwrite=overwrite or is_scan)

    with _runner(workers, jobs, cluster) as runner, writing(folder, create=True) as store:
        _adopt(store, fresh, overwrite)
        wishes.apply(store, overwrite=overwrite)
        due = _due(store, found, roots)
        store.commit()
        if len(due) < len(found.media):
            log.info("%d of %d files were scanned before", len(found.media) - len(due), len(found.media))
        try:
            _scan(store, runner, due)
        except KeyboardInterrupt:
            store.commit()
            log.warning("Stopped. Finished files are kept, and the same command carries on from here")
            raise
        results = publish(store, overwrite=overwrite)
    asked = {*found.media, *found.unreadable}
    files = tuple(file for file in results.files if file.path in asked)
    return Scan(folder, results.labels, results.hop_s, results.thresholds, files, len(due), len(found.others))


def _runner(workers: Workers, jobs: int | None, cluster: str | None) -> AbstractContextManager[Runner]:
    if not cluster:
        return on_this_machine(workers, jobs)
    from avspot.pipeline.scan.cluster import on_cluster

    return on_cluster(cluster, workers.setup)


def _settings(detector: Detector) -> Settings:
    return Settings(detector.fingerprint, detector.labels, detector.hop_s, detector.closed, dict(detector.decisions))


def _adopt(store: Store, fresh: Settings, overwrite: bool) -> None:
    """Make the folder this detector's."""
    if not store.is_new:
        if store.settings.detector == fresh.detector:
            return
        if not overwrite:
            raise AvspotError(
                f"{store.folder} holds the results of a different detector; "
                "choose another folder, or pass --overwrite to replace them"
            )
        names = whole_scan_exports(store.settings.formats)
        for file in store.results().files:
            store.remove(file.path)
            names += file.thumbnails
        for name in names:
            (store.folder / name).unlink(missing_ok=True)
    store.settings = fresh


def _due(store: Store, found: Found, roots: Sequence[Path]) -> dict[Path, _Due]:
    """The files that are new, changed or failed. What is out of reach keeps its results."""
    known = store.known()
    for folder in [path for path, (_, stamp) in known.items() if stamp == _FOLDER]:
        store.remove(Path(folder))
    for path, cause in found.unreadable.items():
        store.put(FileResult(path, "", "failed", f"the folder cannot be searched: {cause}"), _FOLDER, [])

    names = unique_names((p for p in found.media if str(p) not in known), roots, (name for name, _ in known.values()))
    due = {}
    for path in found.media:
        name, before = known.get(str(path)) or (names[path], AGAIN)
        try:
            status = path.stat()
            stamp, size = f"{status.st_size} {status.st_mtime_ns}", status.st_size
        except OSError:
            stamp, size = before, 0
        if before == AGAIN or stamp != before:
            due[path] = _Due(name, stamp, size)
    return due


def _scan(store: Store, runner: Runner, due: dict[Path, _Due]) -> None:
    with closing(finished_files(runner, {path: file.size for path, file in due.items()})) as batches:
        for batch in batches:
            for pieces in batch:
                if any(isinstance(done, Scored) and done.detector != store.settings.detector for _, done in pieces):
                    store.commit()
                    raise AvspotError("the detector file changed during the scan; put it back and run this again")
                path = pieces[0][0].path
                file = keep(store, pieces, due[path].name, due[path].stamp)
                if file.status != "ok":
                    log.warning("%s: %r: %s", file.status, str(path), file.message)
            store.commit(when_due=True)
