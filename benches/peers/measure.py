"""Takes readings in interleaved rounds, and sets a figure beside its target. Linux only."""

import ctypes
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median, quantiles

ROUNDS = 5


@dataclass(frozen=True)
class Series:
    """One contender's readings, one for each round."""

    rounds: tuple[float, ...]

    @property
    def median(self) -> float:
        return median(self.rounds)

    def __add__(self, other: "Series") -> "Series":
        return Series(tuple(a + b for a, b in zip(self.rounds, other.rounds, strict=True)))

    def ratios(self, other: "Series") -> list[float]:
        """Divides round by round, because a round's readings share the machine's other load."""
        return [own / base for own, base in zip(self.rounds, other.rounds, strict=True)]

    def times(self, other: "Series") -> float:
        return median(self.ratios(other))


@dataclass(frozen=True)
class Figure:
    work: str
    readings: str
    value: float
    unit: str
    target: float | None = None
    """The most that the value may be."""
    costs: Mapping[str, Sequence[Series]] = field(default_factory=dict)
    """Each cost's name, with Weir's series and then the baseline's, if there is a baseline."""

    @property
    def is_met(self) -> bool:
        return self.target is None or self.value <= self.target

    def __str__(self) -> str:
        verdict = f" (at most {self.target}: {'met' if self.is_met else 'MISSED'})"
        lines = [
            self.work,
            self.readings,
            f"{self.value:.3g} {self.unit}{verdict if self.target else ''}",
            *(_ratio(name, *series) for name, series in self.costs.items() if len(series) > 1),
        ]
        return "\n  ".join(lines)


def _ratio(name: str, ours: Series, baseline: Series) -> str:
    low, middle, high = quantiles(ours.ratios(baseline), method="inclusive")
    return f"{name}: {middle:.3f} times the baseline's (quartiles {low:.3f} to {high:.3f})"


def cpu_per_call(pid: int, calls: Callable[[], int]) -> float:
    """The CPU seconds of all of a process's threads for each call. `calls` returns their count."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, "no CPU clock for the proxy")
    start = time.clock_gettime(clock.value)
    count = calls()
    return (time.clock_gettime(clock.value) - start) / count


def in_turns(*contenders: Callable[[], float], rounds: int = ROUNDS) -> list[Series]:
    """Reads every contender once a round, which spreads the machine's other load over all.

    An extra first round warms up. Every other round runs backwards, so that no contender always
    runs first.
    """
    readings: list[list[float]] = [[] for _ in contenders]
    turns = list(zip(contenders, readings, strict=True))
    for _ in range(rounds + 1):
        for contender, taken in turns:
            taken.append(contender())
        turns.reverse()
    return [Series(tuple(taken[1:])) for taken in readings]
