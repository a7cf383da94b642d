"""Lip sync."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy
import numpy.typing

from . import _current, _native, _trace, _video
from ._audio import AudioChunk, audio_chunks, samples_of
from ._images import Pixels, to_capture

__tracebackhide__ = True

#: From ITU-R BT.1359.
_UNDETECTABLE_SECS = (-0.125, 0.045)
_ACCEPTABLE_SECS = (-0.185, 0.090)
#: The pattern has stopped when this many of its cues are overdue.
_MOST_MISSED = 3.5
_SAMPLE = numpy.dtype([("video_time", "f8"), ("audio_time", "f8"), ("video_rate", "f4")])


class BadSyncPattern(RuntimeError):
    """What is playing has no regular flashes with beeps, or it was paused."""


class AVSyncResult(NamedTuple):
    #: The median of the seconds by which the sound is ahead of the picture.
    offset: float
    type: str
    #: The first flash, and the time from that to the last.
    time: float
    duration_secs: float
    #: Cues a second.
    rate: float
    #: The change of the offset in a second, and the chance of as much from scatter alone.
    drift: float
    drift_p_value: float
    samples: numpy.typing.NDArray[Any]
    acceptable: bool
    undetectable: bool


def _seen(cues: _native.Cues, frames: Iterator[Pixels] | None) -> Iterator[float]:
    """Shows it frames, and yields how far they have got."""
    if frames is None:
        session = _current.device()._session
        while True:
            yield cues.watch(session)
    for frame in frames:
        cues.see(to_capture(frame))
        yield _video.timestamp(frame)


def measure_av_sync(
    duration_secs: float = 60,
    start_timeout_secs: float = 10,
    frames: Iterable[Pixels] | None = None,
    audiostream: Iterable[AudioChunk] | None = None,
) -> AVSyncResult:
    """Measures lip sync, while the box plays a clip that flashes and beeps together.

    It ends after `duration_secs`, or with the clip. If no such clip starts within `start_timeout_secs`,
    or it is paused, this raises `BadSyncPattern`.
    """
    chunks = iter(audio_chunks() if audiostream is None else audiostream)
    if (first := next(chunks, None)) is None:
        raise BadSyncPattern("the stream has no sound in it")
    samples, start = samples_of(first), first.time
    cues, heard_until, pattern = _native.Cues(start, first.rate), first.end_time, None
    cues.hear(start, samples)
    counts = cues.counts()

    for now in _seen(cues, _video.supplied(frames)):
        while heard_until < now and (chunk := next(chunks, None)) is not None:
            cues.hear(chunk.time, samples_of(chunk))
            heard_until = chunk.end_time
        if counts != (counts := cues.counts()):
            pattern = cues.pattern()
        if not pattern:
            # A clip that starts just in time needs a few cues to be known by.
            if now - start > start_timeout_secs + (6 if all(counts) else 0):
                break
        elif now - pattern["pairs"][0]["flash"] >= duration_secs + pattern["period_secs"] / 2:
            break
        elif now - pattern["pairs"][-1]["flash"] > _MOST_MISSED * pattern["period_secs"]:
            if cues.shows_the_pattern():
                raise BadSyncPattern("the clip is paused, or has lost its sound")
            break
    if not pattern:
        flashes, beeps = counts
        raise BadSyncPattern(
            f"no sync pattern began: of {flashes} flashes and {beeps} beeps, no three of each kept one beat"
        )
    result = _summed_up(pattern)
    _trace.record(
        "playback",
        None,
        result.time,
        kind=f"sync, with the sound {result.offset * 1000:+.0f} ms ahead",
        duration_secs=result.duration_secs,
    )
    return result


def _summed_up(pattern: Mapping[str, Any]) -> AVSyncResult:
    flashes, beeps = (numpy.array([pair[cue] for pair in pattern["pairs"]]) for cue in ["flash", "beep"])
    offsets, times, period = flashes - beeps, flashes - flashes.mean(), pattern["period_secs"]
    drift = float(times @ offsets / (times @ times))
    scatter = offsets - offsets.mean() - drift * times
    error = math.sqrt(scatter @ scatter / max(len(times) - 2, 1) / (times @ times))
    beats = numpy.round((flashes - flashes[0]) / period)
    samples = numpy.empty(len(flashes), _SAMPLE)
    samples["video_time"], samples["audio_time"] = flashes, beeps
    samples["video_rate"] = numpy.gradient(beats, flashes)
    offset, duration = float(numpy.median(offsets)), float(flashes[-1] - flashes[0])
    return AVSyncResult(
        offset=offset,
        type="flash and beep",
        time=float(flashes[0]),
        duration_secs=duration,
        rate=float(beats[-1] / duration),
        drift=drift,
        drift_p_value=math.erfc(abs(drift) / max(error, 1e-7) / math.sqrt(2)),
        samples=samples,
        acceptable=_ACCEPTABLE_SECS[0] <= offset <= _ACCEPTABLE_SECS[1],
        undetectable=_UNDETECTABLE_SECS[0] <= offset <= _UNDETECTABLE_SECS[1],
    )
