"""Sound packets to mono samples at the rates asked for, placed by their timestamps."""

import math
from collections.abc import Iterator, Sequence

import av
import numpy as np

from avspot.core.arrays import Floats
from avspot.core.blocks import WIDE_BAND_HZ, Samples, SoundSpec
from avspot.pipeline.media.container import MAX_RATE_HZ
from avspot.pipeline.media.downmix import Downmix
from avspot.pipeline.media.timeline import Packet, Timeline

_DRIFT_S = 0.05  # timestamps jitter; sound is moved only when it is further than this from where they put it
_TAGS = (b"ID3", b"TAG", b"APETAGEX")  # left between the parts of joined MP3 files
_LOUDEST = 32768.0  # some programs write floats on the scale of 16-bit integers


class _Mix:
    """Adds up the tracks at one rate, until all of them have passed a time."""

    def __init__(self, rate_hz: int, start_s: float) -> None:
        self.rate_hz = rate_hz
        self._next = round(start_s * rate_hz)
        self._pieces: list[tuple[int, Floats]] = []

    def add(self, first: int, values: Floats) -> None:
        late = max(self._next - first, 0)
        if late < len(values):
            self._pieces.append((first + late, values[late:]))

    def take(self, until_s: float) -> list[tuple[int, Floats]]:
        """Each unbroken run before a time, with its first sample."""
        stop = self._next = max(self._next, round(until_s * self.rate_hz))
        pieces, self._pieces = sorted(self._pieces, key=lambda piece: piece[0]), []
        runs: list[tuple[int, Floats]] = []
        for first, values in pieces:
            self.add(first, values)
            if not len(values := values[: max(stop - first, 0)]):
                continue
            if runs and (offset := first - runs[-1][0]) <= len(run := runs[-1][1]):
                run = np.concatenate([run, np.zeros(max(offset + len(values) - len(run), 0), np.float32)])
                run[offset : offset + len(values)] += values
                runs[-1] = runs[-1][0], run
            else:
                runs.append((first, values))
        return runs


class _Resampler:
    """Feeds one unbroken run into a mix, from the mix's sample `not_before`."""

    def __init__(self, rate_hz: int, first: int, mix: _Mix, not_before: int) -> None:
        self._rate_hz, self._mix = rate_hz, mix
        self._resampler = av.AudioResampler("flt", "mono", mix.rate_hz, threads=1) if rate_hz != mix.rate_hz else None
        # Starting where the two rates' samples coincide gives the same values wherever reading began.
        lead = first % (rate_hz // math.gcd(rate_hz, mix.rate_hz))
        self._at = (first - lead) * mix.rate_hz // rate_hz
        self.next = max(not_before, round(first * mix.rate_hz / rate_hz))
        if lead:
            self.push(np.zeros(lead, np.float32))

    def push(self, values: Floats | None) -> None:
        """None ends the run."""
        if self._resampler is None:
            blocks = [] if values is None else [values]
        else:
            frame = None
            if values is not None:
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(values, np.float32)[None], "flt", "mono")
                frame.sample_rate = self._rate_hz
            blocks = [resampled.to_ndarray()[0] for resampled in self._resampler.resample(frame)]
        for block in blocks:
            self._mix.add(self.next, block[self.next - self._at :])
            self._at += len(block)
            self.next = max(self.next, self._at)


class _Run:
    """Sound of one track that has no gap and no change of format. Frames gather until `drain`."""

    def __init__(self, frame: av.AudioFrame, time_s: float, mixes: Sequence[_Mix], not_before: Sequence[int]) -> None:
        self.rate_hz, self.fifo = frame.sample_rate, av.AudioFifo()
        self._first = self.stop = round(time_s * self.rate_hz)
        self._downmix = Downmix(self.rate_hz)
        self.outputs = [_Resampler(self.rate_hz, self._first, *pair) for pair in zip(mixes, not_before, strict=True)]

    def extend(self, frame: av.AudioFrame, time_s: float) -> bool:
        """Take the frame if it carries on this run."""
        if abs(time_s - self.stop / self.rate_hz) > _DRIFT_S or frame.sample_rate != self.rate_hz:
            return False
        frame.pts = None
        try:
            self.fifo.write(frame)
        except ValueError:  # other channels, or another sample format
            return False
        self.stop += frame.samples
        return True

    def drain(self, *, last: bool = False) -> None:
        count = self.stop - self._first - (0 if last else self.stop % self._downmix.window)
        if count > 0 and (frame := self.fifo.read(count)):
            mono = self._downmix(_floats(frame), self._first)
            self._first += count
            for output in self.outputs:
                output.push(mono)
        if last:
            for output in self.outputs:
                output.push(None)


def _floats(frame: av.AudioFrame) -> Floats:
    """Finite values of shape (channels, samples), with full scale at 1."""
    stored = frame.to_ndarray()
    if not frame.format.is_planar:
        stored = stored.reshape(frame.samples, -1).T
    if stored.dtype.kind == "f" and not -_LOUDEST <= stored.min() <= stored.max() <= _LOUDEST:
        stored = np.where(np.abs(stored) <= _LOUDEST, stored, 0)
    values = np.ascontiguousarray(stored, np.float32)
    if stored.dtype.kind != "f":
        values *= 2.0 ** (1 - 8 * stored.itemsize)
        values -= stored.dtype.kind == "u"
    return values


class _Track:
    def __init__(self, stream: av.AudioStream, timeline: Timeline, mixes: Sequence[_Mix], start_s: float) -> None:
        self._codec, self._damage, self._mixes = stream.codec_context, timeline.damage, mixes
        self._codec.thread_count = 1
        self._from_s = start_s - 1 if start_s else -math.inf  # decoders take some packets to settle
        self.clock = timeline.clocks[stream.index]
        self.run: _Run | None = None
        self._next = [0] * len(mixes)
        self._end_s = 0.0
        self._failed_s: float | None = None
        self._decoded_any = False

    def push(self, packet: Packet | None, time_s: float) -> None:
        if self.clock.end_s < self._from_s:
            return
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            if self._failed_s is None and not (packet is not None and bytes(packet).startswith(_TAGS)):
                self._failed_s = max(time_s, 0)
            return
        for frame in frames:
            if not (frame.samples and 0 < frame.sample_rate <= MAX_RATE_HZ):
                continue
            # Later frames of a packet may have no time of their own, or repeat the first one's.
            starts_s = self._end_s if frame.pts is None or frame is not frames[0] else self.clock.seconds(frame.pts)
            if self._failed_s is not None:
                self._note_failure(starts_s, forgiven=not self._decoded_any)
            if self.run is None or not self.run.extend(frame, starts_s):
                self.end_run()
                self.run = _Run(frame, starts_s, self._mixes, self._next)
                self.run.extend(frame, starts_s)
            self._decoded_any, self._end_s = True, starts_s + frame.samples / frame.sample_rate

    def _note_failure(self, end_s: float, *, forgiven: bool) -> None:
        """A scrap at either end is forgiven: tags, and streams cut in the middle of a frame, leave those."""
        if self._failed_s is not None and not (forgiven and end_s - self._failed_s < 0.25):
            self._damage.add("damaged sound", self._failed_s, end_s)
        self._failed_s = None

    def end_run(self) -> None:
        if self.run:
            self.run.drain(last=True)
            self._next, self.run = [output.next for output in self.run.outputs], None

    def finish(self) -> None:
        self.push(None, self.clock.end_s)
        self.end_run()
        self._note_failure(self.clock.end_s, forgiven=self._decoded_any)


class Sounds:
    """All of a recording's sound tracks, for all sound specs."""

    def __init__(self, timeline: Timeline, specs: Sequence[SoundSpec], start_s: float) -> None:
        self._timeline = timeline
        highest_hz = min(max(stream.sample_rate for stream in timeline.sounds), MAX_RATE_HZ)
        whole_band_hz = math.ceil(highest_hz / WIDE_BAND_HZ) * WIDE_BAND_HZ
        self._rates = {spec: spec.rate_hz or whole_band_hz for spec in specs}
        self._mixes = [_Mix(rate_hz, start_s) for rate_hz in dict.fromkeys(self._rates.values())]
        self.tracks = {stream.index: _Track(stream, timeline, self._mixes, start_s) for stream in timeline.sounds}

    def settle(self) -> float:
        """Work through what has arrived, and say up to what time the sound is complete."""
        times = []
        for track in self.tracks.values():
            if track.clock.end_s < (overdue_s := self._timeline.overdue_s(track.clock)):
                track.end_run()
            if track.run:
                track.run.drain()
                times += [out.next / mix.rate_hz for out, mix in zip(track.run.outputs, self._mixes, strict=True)]
            else:
                times.append(overdue_s)
        return min(times)

    def finish(self) -> None:
        for track in self.tracks.values():
            track.finish()

    def take(self, until_s: float) -> Iterator[Samples]:
        runs = {mix.rate_hz: mix.take(until_s) for mix in self._mixes}
        for spec, rate_hz in self._rates.items():
            for first, values in runs[rate_hz]:
                yield Samples(spec, rate_hz, first, values)
