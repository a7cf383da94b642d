"""The device's sound, and its volume."""

from __future__ import annotations

import enum
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import numpy
import numpy.typing

from . import _current, _native, _trace

__tracebackhide__ = True

RATE = 48000
_SHORTEST_CHUNK_SECS = 0.1


class AudioChunk(numpy.ndarray[Any, numpy.dtype[numpy.float32]]):
    """Mono samples from -1 to 1. A slice has its own `time`."""

    #: When the first sample was captured, in seconds since the epoch.
    time: float = None  # type: ignore[assignment]
    #: Samples a second.
    rate: float = RATE

    def __new__(
        cls,
        array: Any,
        dtype: Any = None,
        order: Literal["C", "F"] | None = None,
        time: float | None = None,
        rate: float = RATE,
    ) -> AudioChunk:
        chunk = numpy.asarray(array, dtype=dtype, order=order).view(cls)
        chunk.time, chunk.rate = time, rate  # type: ignore[assignment]
        return chunk

    def __array_finalize__(self, original: Any) -> None:
        self.time, self.rate = getattr(original, "time", None), getattr(original, "rate", RATE)  # type: ignore[assignment]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else AudioChunk(array, time=self.time, rate=self.rate)

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if isinstance(key, slice):
            start, _, step = key.indices(len(self))
            part.time = None if self.time is None else self.time + start / self.rate
            part.rate = self.rate if step == 1 else self.rate / abs(step)
        return part

    def __reduce__(self) -> tuple[Any, ...]:
        return AudioChunk, (numpy.asarray(self), None, None, self.time, self.rate)

    @property
    def duration(self) -> float:
        return len(self) / self.rate

    @property
    def end_time(self) -> float:
        return self.time + self.duration


class _Stream(Iterator[AudioChunk]):
    """A place in a device's sound, which can be moved."""

    def __init__(self, session: _native.Session, time: float) -> None:
        self.session = session
        #: Whether a wait has left it at a change, which the next must not find again.
        self.is_at_a_change = False
        self.seek(time)

    def seek(self, time: float) -> None:
        self.time = time
        self._position: int | None = None

    def __next__(self) -> AudioChunk:
        query = {"since": self.time, "position": self._position, "least_secs": _SHORTEST_CHUNK_SECS}
        time, self._position, samples = _native.next_sound(self.session, query)
        chunk = AudioChunk(samples, time=time)
        self.time, self.is_at_a_change = chunk.end_time, False
        return chunk


def audio_chunks(time_index: float | None = None) -> Iterator[AudioChunk]:
    """Yields the device's sound from `time_index`, or from now, in chunks of up to 5 s.

    The last 10 s are kept. Where sound was lost, or you fell further behind than that, a chunk's `time`
    is later than the `end_time` of the one before. A device with no audio raises `NoAudio`.
    """
    session = _current.device()._session
    start = session.health()["time"] if time_index is None else float(time_index)
    if not start < session.health()["time"] + 3600:
        raise ValueError(f"time_index must be in seconds since the epoch, and not far ahead: {time_index}")
    _native.await_sound(session)
    return _Stream(session, start)


def samples_of(chunk: AudioChunk) -> numpy.typing.NDArray[numpy.float32]:
    if getattr(chunk, "time", None) is None or chunk.ndim != 1 or chunk.dtype.kind != "f":
        raise TypeError("a stream must yield AudioChunks that have a time, and one dimension of floats")
    return numpy.asarray(chunk, dtype=numpy.float32)


class RmsVolumeResult(NamedTuple):
    """The volume over `duration_secs` from `time`. An `amplitude` of 1 is a full-scale square wave."""

    time: float
    duration_secs: float
    amplitude: float

    def dBov(self, noise_floor_amplitude: float = 0.0003) -> float:
        """In decibels, from about -70 for silence to 0."""
        return 20 * math.log10(max(self.amplitude, noise_floor_amplitude))


def get_rms_volume(duration_secs: float = 3, stream: Iterable[AudioChunk] | None = None) -> RmsVolumeResult:
    """The RMS volume of the next `duration_secs` of sound."""
    stream = audio_chunks() if stream is None else stream
    start, energy, count = None, 0.0, 0
    for chunk in stream:
        wanted = int(round(duration_secs * chunk.rate, 6))
        samples = samples_of(chunk)[: max(wanted - count, 0)]
        start = chunk.time if start is None else start
        energy, count = energy + float(numpy.square(samples, dtype=float).sum()), count + len(samples)
        if count >= wanted:
            if isinstance(stream, _Stream):
                stream.seek(chunk.time + len(samples) / chunk.rate)
            break
    if start is None or count == 0:
        raise ZeroDivisionError("there is not one sample to take the volume of")
    return RmsVolumeResult(start, duration_secs, math.sqrt(energy / count))


class VolumeChangeDirection(enum.IntEnum):
    LOUDER = 1
    QUIETER = -1


class VolumeChangeTimeout(AssertionError):
    """The volume did not change by enough."""


class VolumeChangeResult(NamedTuple):
    direction: VolumeChangeDirection
    rms_before: RmsVolumeResult
    rms_after: RmsVolumeResult
    difference_db: float
    difference_amplitude: float
    time: float
    window_size_secs: float


def volume_change(found: dict[str, float], floor: float = 0.0003) -> VolumeChangeResult:
    time, window = found["time"], found["window_secs"]
    before = RmsVolumeResult(time - window, window, found["before"])
    after = RmsVolumeResult(time, window, found["after"])
    difference = after.amplitude - before.amplitude
    direction = VolumeChangeDirection(1 if difference > 0 else -1)
    return VolumeChangeResult(
        direction, before, after, after.dBov(floor) - before.dBov(floor), difference, time, window
    )


def wait_for_volume_change(
    direction: VolumeChangeDirection = VolumeChangeDirection.LOUDER,
    stream: Iterable[AudioChunk] | None = None,
    window_size_secs: float = 0.4,
    threshold_db: float = 10.0,
    noise_floor_amplitude: float = 0.0003,
    timeout_secs: float = 10,
) -> VolumeChangeResult:
    """Waits for the volume to change by `threshold_db` from one window to the next.

    Anything quieter than `noise_floor_amplitude` counts as that. A stream from `audio_chunks` is left at
    the change.
    """
    direction, stream = VolumeChangeDirection(direction), audio_chunks() if stream is None else stream
    live, start = stream if isinstance(stream, _Stream) else None, None
    if live:
        start = live.time
        if not live.is_at_a_change and window_size_secs > 0:
            live.seek(start - window_size_secs)
    chunks = iter(stream)
    if (first := next(chunks, None)) is None:
        raise VolumeChangeTimeout("The stream has no sound in it.")
    samples_of(first)
    start = max(start or first.time, first.time)
    rule = {"window_secs": window_size_secs, "threshold_db": threshold_db, "floor": noise_floor_amplitude}
    listener = _native.Listener({**rule, "louder": direction > 0}, first.rate, start)

    for chunk in itertools.chain([first], chunks):
        listener.hear(chunk.time, samples_of(chunk))
        if (found := listener.find(False)) or listener.judged_until() >= start + timeout_secs:
            break
    else:
        found = listener.find(True)
    if not found or found["time"] > start + timeout_secs:
        raise VolumeChangeTimeout(
            f"The sound did not get {threshold_db:g} dB {direction.name.lower()} within {timeout_secs:g} s."
        )
    if live:
        live.seek(found["time"])
        live.is_at_a_change = True
    _trace.record("playback", live.session.name if live else None, found["time"], kind=direction.name.lower())
    return volume_change(found, noise_floor_amplitude)
