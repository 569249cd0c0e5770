"""Where each run's bar stands on the page's time axis, in percent of its width."""

import math
from dataclasses import dataclass
from datetime import datetime

from agent.review.transcript import Transcript
from agent.tracing.runs import Run

BOOT_WIDTH = 14.0


@dataclass(frozen=True)
class Bar:
    left: float
    width: float
    offset: float  # seconds from the start of the trace


class Axis:
    """A long boot that succeeded is drawn short, or it would squeeze the calls into a sliver."""

    def __init__(self, transcript: Transcript) -> None:
        times = [time for run in transcript.trace.runs for time in (run.start, run.end) if time]
        self._zero = min(times, default=None)
        self.seconds = self._offset(max(times)) if times else 0.0
        ends = (run.end for run in transcript.runs_of("boot") if run.end and not run.error)
        boot = next(map(self._offset, ends), 0.0)
        self._boot = boot if 0.3 * self.seconds < boot < self.seconds else 0.0
        self.folded_width = BOOT_WIDTH if self._boot else 0.0

    def bar(self, run: Run) -> Bar | None:
        if run.start is None:
            return None
        start = self._offset(run.start)
        end = self._offset(run.end) if run.end else self.seconds
        left = self._percent(start)
        return Bar(round(left, 2), round(max(0, self._percent(end) - left), 2), start)

    def ticks(self) -> list[tuple[float, str]]:
        span = self.seconds - self._boot
        if span <= 0:
            return []
        power = 10 ** math.floor(math.log10(span / 4))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= span / 5)
        counts = range(math.ceil(self._boot / step), math.floor(self.seconds / step) + 1)
        unit, scale = ("s", 1) if step >= 0.5 else ("ms", 1000)
        ticks = [
            (round(self._percent(n * step), 2), f"{n * step * scale:g} {unit}") for n in counts
        ]
        return [tick for tick in ticks if tick[0] <= 90]  # a later label would overflow

    def _offset(self, time: datetime) -> float:
        return (time - (self._zero or time)).total_seconds()

    def _percent(self, offset: float) -> float:
        if offset < self._boot:
            return self.folded_width * offset / self._boot
        share = (offset - self._boot) / (self.seconds - self._boot or 1)
        return self.folded_width + (100 - self.folded_width) * share
