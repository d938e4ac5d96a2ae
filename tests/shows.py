"""Small labelled recordings: a `flash` that is only seen and a `beep` that is only heard."""

import numpy as np

from tests.media import beep, flash, write_media

DURATION_S = 12.0


def spans_of(number):
    """Each recording has its events at other times."""
    order = ("fbfbfb", "bbffbf", "ffbfbb", "bfbbff")[number]
    starts = np.cumsum(np.roll([1.6, 2.0, 1.6, 1.6, 2.4, 1.6], number)) - 0.8
    return {
        label: [
            (round(s, 1), round(s + 0.8, 1)) for s, kind in zip(starts.tolist(), order, strict=True) if kind == label[0]
        ]
        for label in ("flash", "beep")
    }


def write_labels(media, spans):
    lines = [f"{start:.3f}\t{end:.3f}\t{label}\n" for label, own in spans.items() for start, end in own]
    media.with_suffix(".txt").write_text("".join(lines))


def write_show(path, number, *, picture=True, sound=True):
    """A recording with its label file. Its background is digital silence, or hiss that grows with `number`."""
    spans, hiss = spans_of(number), np.random.default_rng(number)

    def seen(time_s):
        return flash(time_s, next((span for span in spans["flash"] if time_s < span[1] - 1e-6), (0, 0)))

    def heard(times_s):
        return sum(beep(times_s, span) for span in spans["beep"]) + hiss.normal(0, 0.002 * number, len(times_s))

    path.parent.mkdir(parents=True, exist_ok=True)
    write_media(path, DURATION_S, picture=seen if picture else None, sound=heard if sound else None, fps=10)
    write_labels(path, spans)
    return path
