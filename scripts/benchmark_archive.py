"""Time and memory of `avspot scan` as archives grow.

    python scripts/benchmark_archive.py DATA [length] [clips] [rerun] [page] [--work FOLDER]

DATA holds the labelled sets `tv` and `esc10`. Inputs and detectors are made from them once, in the work folder.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import av
import psutil

import avspot
from avspot.core.files import replacing
from avspot.pipeline.export.formats.page import Page
from avspot.pipeline.scan.packing import packed
from avspot.pipeline.scan.results import read_results
from avspot.pipeline.scan.store import writing


def detector(data: Path, work: Path, name: str) -> Path:
    if not (path := work / f"{name}.avspot").exists():
        avspot.train(sorted((data / name).glob("fold[12]")), path)
    return path


def looped(source: Path, path: Path, minutes: int) -> Path:
    """A recording's packets, repeated to fill the time."""
    if not path.exists():
        with replacing(path) as partial, av.open(source) as original, av.open(partial, "w") as copy:
            streams = [copy.add_stream_from_template(stream) for stream in original.streams]
            length_s = (original.duration or 0) // av.time_base + 1
            for offset_s in range(0, 60 * minutes, length_s):
                original.seek(0)
                for packet in original.demux():
                    if packet.dts is None or packet.pts is None:
                        continue
                    shift = int(offset_s / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    if packet.dts * packet.time_base < 60 * minutes:
                        packet.stream = streams[packet.stream_index]
                        copy.mux(packet)
    return path


def copies(sources: list[Path], folder: Path, count: int) -> Path:
    for number in range(count):
        source = sources[number % len(sources)]
        if not (path := folder / f"{number // 500:02}" / f"{number}{source.suffix}").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, path)
    return folder


def scan(title: str, model: Path, media: Path, output: Path, *, fresh: bool = True) -> None:
    """Print the command's wall time, and the peak memory of its largest worker and of the parent."""
    if fresh:
        shutil.rmtree(output, ignore_errors=True)
    started, peaks = time.perf_counter(), dict[int, int]()
    command = psutil.Popen(
        [sys.executable, "-m", "avspot", "scan", model, media, "-o", output], stdout=subprocess.DEVNULL
    )
    while command.poll() is None:
        with suppress(psutil.Error):
            for process in (command, *command.children()):
                peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
        time.sleep(0.1)
    seconds, parent = time.perf_counter() - started, peaks.pop(command.pid)
    if command.returncode:
        sys.exit(f"{title}: avspot scan exited with {command.returncode}")
    print(
        f"{title}: {seconds:.1f} s, worker {max(peaks.values(), default=0) / 1e6:.0f} MB, parent {parent / 1e6:.0f} MB"
    )


def length(data: Path, work: Path) -> None:
    for minutes in 10, 100:
        media = looped(data / "tv/fold5/tv5.mp4", work / f"{minutes}-minutes.mp4", minutes)
        scan(f"one {minutes}-minute video", detector(data, work, "tv"), media, work / "out")


def clips(data: Path, work: Path) -> None:
    for count in 250, 1000:
        media = copies(sorted((data / "esc10").rglob("*.opus")), work / f"{count}-clips", count)
        scan(f"{count} five-second clips", detector(data, work, "esc10"), media, work / "out")


def rerun(data: Path, work: Path) -> None:
    """The files are copies of one clip, so one is scanned and its result is entered for the others."""
    clip, output = min((data / "esc10").rglob("*.opus")), work / "finished"
    media, model = copies([clip], work / "10000-clips", 10_000), detector(data, work, "esc10")
    shutil.rmtree(output, ignore_errors=True)
    (file,) = avspot.scan(model, media / "00/0.opus", output).files
    with writing(output) as store:
        ((_, stamp),) = store.known().values()
        chunks = list(packed([store.scores(file)]))
        for path in media.resolve().rglob("*.opus"):
            store.put(replace(file, path=path, name=path.name), stamp, chunks)
    scan("rerun over 10,000 finished files", model, media, output, fresh=False)


def page(data: Path, work: Path) -> None:
    """A real scan's result, repeated to make 100,000 events in 10,000 files."""
    from playwright.sync_api import sync_playwright

    avspot.scan(detector(data, work, "tv"), data / "tv/fold5/tv5.mp4", work / "page", overwrite=True)
    results = read_results(work / "page")
    file = replace(results.files[0], events=(results.files[0].events * 10)[:10])
    files = tuple(replace(file, name=f"archive/{number}.mp4") for number in range(10_000))
    Page().write(path := work / "page/large.html", replace(results, files=files))
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        tab.goto(path.as_uri())
        loaded = time.perf_counter()
        tab.select_option("#label", str(results.labels.index(file.events[0].label)))
        print(f"index.html with 100,000 events: opens in {loaded - started:.2f} s,", end=" ")
        print(f"filters in {time.perf_counter() - loaded:.2f} s")


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (length, clips, rerun, page)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=list(BENCHMARKS))
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "avspot-benchmark-archive"))
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.names:
        BENCHMARKS[name](arguments.data, arguments.work.absolute())
