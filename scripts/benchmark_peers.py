"""`avspot scan` beside its peers on the same inputs, each as a fresh process with start-up included.

    uv venv PEERS
    uv pip install --python PEERS pyAudioAnalysis eyeD3 hmmlearn imbalanced-learn matplotlib plotly pydub tqdm
    python scripts/benchmark_peers.py DATA --peers-python PEERS/bin/python [sd xvid hd sound clips] [--scale 0.1]

DATA holds the sets `tv`, `wake` and `esc10`. Needs ffmpeg on PATH. Inputs and models are made once, in the work folder.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarking import (
    AVSPOT,
    CLIPS,
    Inputs,
    Usage,
    argument_parser,
    chosen,
    copies,
    decoded,
    ffmpeg,
    measured,
    print_heading,
    print_row,
)

from avspot.pipeline.media.probe import probe

JOBS = Path(__file__).with_name("benchmark_peer_jobs.py")
VIDEOS = {Path(name).stem: name for name in CLIPS}
VIDEO_S, STRETCH_S, SOUND_S, CLIP_COUNT = 180, 20, 1200, 400
LEAST_S = 8  # two of the VGG16 loop's batches
NOTES = """
Peak memory is summed over a program's processes, so pages that they share count more than once.
- ffmpeg only decodes. It reads a folder's clips in one process.
- avspot uses the default recipe: four labels from picture and sound on video, and ten classes on sound.
- The VGG16 loop takes 5 frames/s at 224 px, in batches, and no sound. Its weights are random, which costs the same, and
  it has no dense layers but one small head. It is timed on a short stretch; the projected row adds the rest of the clip
  at the pace of its later batches, so that start-up counts once.
- pyAudioAnalysis runs its SVM on 1 s mid-term features of 50 ms frames, in one process, trained on the same clips as
  avspot. Both read 16 kHz mono WAV, which it needs no decoder for."""


def scanned(detector: Path, media: Path) -> Usage:
    with tempfile.TemporaryDirectory() as output:
        return measured(*AVSPOT, "scan", detector, media, "-o", output)


def report(title: str, media: Path, programs: dict[str, Usage]) -> None:
    length_s = sum(probe(path).duration_s for path in ([media] if media.is_file() else media.rglob("*.wav")))
    yardstick = decoded(media)
    for program, usage in ({"ffmpeg -f null": yardstick} | programs).items():
        times = f"{usage.wall_s:.2f} s", f"{usage.cpu_s:.2f} s" if usage.cpu_s else ""
        ratios = f"{length_s / usage.wall_s:.1f}", f"{usage.wall_s / yardstick.wall_s:.2f}"
        print_row(f"{title}, {length_s:.0f} s", program, *times, *ratios, f"{usage.total_mb:.0f} MB")


def video(inputs: Inputs, name: str, scale: float) -> None:
    stretch_s, length_s = (max(LEAST_S, round(seconds * scale)) for seconds in (STRETCH_S, VIDEO_S))
    detector, stretch, clip = inputs.detector("tv"), inputs.clip(name, stretch_s), inputs.clip(name, length_s)
    loop = measured(sys.executable, JOBS, "vgg16", stretch)
    report(name, stretch, {"avspot scan": scanned(detector, stretch), "OpenCV and VGG16": loop})
    rest_s = float(loop.printed) * (length_s - stretch_s)
    projected = replace(loop, wall_s=loop.wall_s + rest_s, cpu_s=0)
    report(name, clip, {"avspot scan": scanned(detector, clip), "OpenCV and VGG16, projected": projected})


def waves(inputs: Inputs, fold: str, most: int | None = None) -> list[Path]:
    """A fold of esc10 as WAV, in its class folders."""

    def wave(source: Path) -> Path:
        return inputs.made(f"{fold}/{source.parent.name}/{source.stem}.wav", lambda: ffmpeg("-i", source, "-ar", 16000))

    return [wave(source) for source in sorted(inputs.data.glob(f"esc10/{fold}/*/*.opus"))[:most]]


def sound(inputs: Inputs, title: str, media: Path, job: str, python: Path) -> None:
    taught, model = waves(inputs, "fold1")[0].parents[1], inputs.work / "svm"
    detector = inputs.made("sounds.avspot", lambda: [*AVSPOT, "train", taught, "-o"])
    if not model.with_name("svmMEANS").exists():  # the second of its two files
        measured(python, JOBS, "train", taught, model)
    peer = measured(python, JOBS, job, media, model)
    report(title, media, {"avspot scan": scanned(detector, media), "pyAudioAnalysis": peer})


def main() -> None:
    parser = argument_parser(__doc__, "peers")
    parser.add_argument("--peers-python", type=Path, help="the Python of an environment with pyAudioAnalysis")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the inputs' sizes")
    options = chosen(parser, [*VIDEOS, "sound", "clips"])
    if not options.peers_python and {"sound", "clips"} & set(options.names):
        parser.error(f"sound and clips need --peers-python; give it, or name only some of {', '.join(VIDEOS)}")
    inputs, python = Inputs(options.data, options.work), options.peers_python
    print_heading("Input", "Program", "Wall time", "CPU time", "Times real time", "Over ffmpeg", "Peak memory")
    for name in options.names:
        if name == "sound":
            sound(inputs, "one WAV", inputs.sound(max(LEAST_S, round(SOUND_S * options.scale))), "segment", python)
        elif name == "clips":
            count = max(1, round(CLIP_COUNT * options.scale))
            folder = copies(waves(inputs, "fold2", count), inputs.work / f"{count}-clips", count)
            sound(inputs, f"{count} WAV clips", folder, "classify", python)
        else:
            video(inputs, VIDEOS[name], options.scale)
    print(NOTES)


if __name__ == "__main__":
    main()
