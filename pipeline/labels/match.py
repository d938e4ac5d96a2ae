"""Which recording a label file, or a name inside it, stands for."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from avspot.core.errors import AvspotError
from avspot.pipeline.labels.spelling import folded


class Names:
    """Finds recordings by name, whatever its case or the kind of slash."""

    def __init__(self, media: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_place: dict[tuple[Path, str], list[Path]] = defaultdict(list)
        for path in media:
            for key in {folded(path.name), folded(path.stem)}:
                self._by_name[key].append(path)
                self._by_place[path.parent, key].append(path)

    def beside(self, label_file: Path) -> list[Path]:
        """Those in its folder with the longest part of its name: `show.Table.1.selections.txt` gives `show.mp4`."""
        keys = ((label_file.parent, stem) for stem in _stems(label_file.stem))
        return next((self._by_place[key] for key in keys if key in self._by_place), [])

    def called(self, name: str) -> list[Path]:
        """All with that name, or failing that with its stem: media are often converted after they are labelled."""
        written = PureWindowsPath(name)
        return self._by_name.get(folded(written.name)) or self._by_name.get(folded(written.stem), [])

    def named(self, name: str, table: Path) -> Path | None:
        """The one that a table means. Folders in the name, then the table's own, settle a tie."""
        written = PureWindowsPath(name)
        if not (found := self.called(name)):
            return None
        if (local := table.parent / written.as_posix()).is_file():
            same = [path for path in found if path.samefile(local)]
            if same or len(written.parts) > 1:
                return same[0] if same else None
        shared = [_shared_folders(path, written) for path in found]
        best = [path for path, count in zip(found, shared, strict=True) if count == max(shared)]
        if len(best) > 1:
            raise AvspotError(f"{table}: {name!r} could be {best[0]} or {best[1]}; give its folder and suffix")
        return best[0]

    def like(self, label_file: Path) -> list[Path]:
        """The one in any folder that a label file is named after, if there is one."""
        found = (self.named(stem, label_file) for stem in _stems(label_file.stem) if stem in self._by_name)
        return list(filter(None, found))[:1]


def _stems(stem: str) -> list[str]:
    parts = folded(stem).split(".")
    return [".".join(parts[:count]) for count in range(len(parts), 0, -1)]


def _shared_folders(path: Path, written: PureWindowsPath) -> int:
    """How many of the innermost folders have the same names."""
    pairs = zip(reversed(path.absolute().parent.parts), reversed(written.parent.parts), strict=False)
    return [*(folded(ours) == folded(theirs) for ours, theirs in pairs), False].index(False)
