"""Where older versions of stb-tester kept these names."""

from tenfoot._audio import (
    AudioChunk,
    VolumeChangeDirection,
    VolumeChangeTimeout,
    audio_chunks,
    get_rms_volume,
    wait_for_volume_change,
)

__all__ = [
    "AudioChunk",
    "VolumeChangeDirection",
    "VolumeChangeTimeout",
    "audio_chunks",
    "get_rms_volume",
    "wait_for_volume_change",
]
