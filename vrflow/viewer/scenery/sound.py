"""The hiss of spray, through miniaudio if that is installed and the machine has a loudspeaker."""

import time
from collections.abc import Generator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vrflow.fields import Floats

RATE = 44100
_LOOP = 2 * RATE  # samples of noise
_Q = 0.7
_EASING = 0.05 / 3  # seconds: three of these bring it nearly there
_HOLD = 0.3  # seconds, after which it dies away unless a picture renews it
_PITCH_STEP = 100  # Hz


class Voice(NamedTuple):
    loudness: float
    speed: float  # of the drops, which sets the pitch


@lru_cache(16)
def _noise(centre: int) -> Floats:
    """White noise through a band-pass filter. It is made as a spectrum, so that it loops with no click."""
    share = np.fft.rfftfreq(_LOOP, 1 / RATE) / centre
    white = np.fft.rfft(np.random.default_rng(0).uniform(-1, 1, _LOOP))
    return np.fft.irfft(white * 1j * share / (_Q * (1 - share**2) + 1j * share)).astype(np.float32)


class Hiss:
    """A change of pitch fades one noise into another."""

    def __init__(self) -> None:
        self._goals: dict[int, float] = {}  # gains, by centre
        self._gains: dict[int, float] = {}
        self._renewed, self._played = 0.0, 0

    def follow(self, voices: Sequence[Voice]) -> None:
        goals: dict[int, float] = {}
        for loudness, speed in voices:
            centre = _PITCH_STEP * round(min(600 + 120 * max(speed, 0), 8000) / _PITCH_STEP)
            goals[centre] = goals.get(centre, 0.0) + min(loudness, 1) / 2
        self._goals, self._renewed = goals, time.monotonic()

    def samples(self, count: int) -> Floats:
        goals = self._goals if time.monotonic() - self._renewed < _HOLD else {}
        total, steps = np.zeros(count, np.float32), np.arange(count)
        left, gains = np.exp(-(steps + 1) / (_EASING * RATE)), {}
        for centre in goals.keys() | self._gains.keys():
            goal = goals.get(centre, 0.0)
            gain = goal + (self._gains.get(centre, 0.0) - goal) * left
            total += gain * _noise(centre).take(self._played + steps, mode="wrap")
            if gain[-1] > 1e-4:
                gains[centre] = float(gain[-1])
        self._gains, self._played = gains, (self._played + count) % _LOOP
        return total.clip(-1, 1)


class Loudspeaker:
    """It opens the device for the first sound, and stays silent if it cannot."""

    def __init__(self, backends: Sequence[str] = ()) -> None:
        self._hiss, self._backends = Hiss(), backends
        self._device: Any = None
        self._tried = False

    def play(self, voices: Sequence[Voice]) -> str:
        """Call it for each picture. Once, it may return why there is no sound."""
        self._hiss.follow(voices)
        if self._tried or not voices:
            return ""
        self._tried = True
        try:
            import miniaudio
        except ImportError:
            return 'For sound, run pip install ".[sound]" in the vrflow folder'
        try:
            backends = [miniaudio.Backend[name] for name in self._backends]
            self._device = miniaudio.PlaybackDevice(
                miniaudio.SampleFormat.FLOAT32, 1, RATE, 40, backends=backends
            )
            next(blocks := self._blocks())
            self._device.start(blocks)
        except miniaudio.MiniaudioError:
            return "There is no sound, as no loudspeaker could be opened"
        return ""

    def close(self) -> None:
        if self._device:
            self._device.close()

    def _blocks(self) -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            count = yield self._hiss.samples(count).tobytes()
