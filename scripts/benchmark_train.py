"""Peak memory and time of `avspot train` on many hours, from an empty cache.

    python scripts/benchmark_train.py DATA [--hours 20] [--work FOLDER]

DATA holds the set `tv`. Each half-hour recording repeats one of its recordings, with its labels, under noise of its
own. The picture changes only each 8 s, which saves time in the encoder but leaves as many rows to keep.
"""

import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmarking import AVSPOT, argument_parser

from avspot.core.annotation import Span
from avspot.core.blocks import Frame, FrameSpec, Samples, SoundSpec
from avspot.core.time import Interval
from avspot.pipeline.labels.read import read_labels
from avspot.pipeline.labels.write import write_labels
from avspot.pipeline.media.probe import probe
from avspot.pipeline.media.read import Reader
from avspot.pipeline.media.write import writing

RATE_HZ, STILL_S, STILLS, REPEATS = 16_000, 8, 25, 9


def make(source: Path, path: Path, seed: int) -> None:
    length_s, random = STILL_S * STILLS, np.random.default_rng(seed)
    blocks = list(Reader(probe(source), [FrameSpec(STILL_S, 288, 224), SoundSpec(RATE_HZ)]))
    frames = [block.image for block in blocks if isinstance(block, Frame)]
    sound = np.concatenate([block.values for block in blocks if isinstance(block, Samples)])
    with writing(path) as writer:
        writer.add_picture(288, 224, 1 / STILL_S, preset="ultrafast")
        writer.add_sound(RATE_HZ, codec="pcm_s16le")
        for still in [*range(STILLS)] * REPEATS:
            writer.frame(frames[still])
            part = sound[still * STILL_S * RATE_HZ :][: STILL_S * RATE_HZ]
            writer.samples(part + 0.002 * random.standard_normal(len(part), np.float32))
    spans = [
        Span(Interval(span.interval.start + shift_s, min(span.interval.end, length_s) + shift_s), span.label)
        for shift_s in range(0, REPEATS * length_s, length_s)
        for span in read_labels(source.with_suffix(".txt")).spans
        if span.interval.start < length_s
    ]
    write_labels(path.with_suffix(".txt"), "audacity", spans)


def main() -> None:
    parser = argument_parser(__doc__, "train")
    parser.add_argument("--hours", type=int, default=20)
    options = parser.parse_args()
    sources = sorted(options.data.glob("tv/fold*/*.mp4"))
    paths = [options.work / f"{number}.mkv" for number in range(2 * options.hours)]
    for number, path in enumerate(paths):
        if not path.with_suffix(".txt").exists():
            make(sources[number % len(sources)], path, number)
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        command = [*AVSPOT, "train", *map(str, paths), "-o", f"{scratch}/detector.avspot"]
        subprocess.run(command, check=True, env=os.environ | {"AVSPOT_CACHE": scratch}, stdout=subprocess.DEVNULL)
        cache_mb = sum(path.stat().st_size for path in Path(scratch).rglob("*.npy")) / 1e6
        peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
        print(
            f"{options.hours} h: {time.perf_counter() - started:.0f} s, peak {peak_mb:.0f} MB, cache {cache_mb:.0f} MB"
        )


if __name__ == "__main__":
    main()
