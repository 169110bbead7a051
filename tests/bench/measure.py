"""A process's CPU time, and a figure beside its target. Linux only."""

import ctypes
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

ROUNDS = 5


@dataclass(frozen=True)
class Figure:
    work: str
    readings: str
    value: float
    unit: str
    target: float
    higher_is_better: bool = False

    @property
    def is_met(self) -> bool:
        return self.value >= self.target if self.higher_is_better else self.value <= self.target

    def __str__(self) -> str:
        bound = "at least" if self.higher_is_better else "at most"
        return (
            f"{self.work}\n  {self.readings}\n  {self.value:.3g} {self.unit}"
            f" ({bound} {self.target:g}: {'met' if self.is_met else 'MISSED'})"
        )


def cpu_per_call(pid: int, calls: Callable[[], int]) -> float:
    """The user and system seconds of all of a process's threads, over the calls that were made."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, "no CPU clock for the proxy")
    start = time.clock_gettime(clock.value)
    count = calls()
    return (time.clock_gettime(clock.value) - start) / count


def in_turns(*contenders: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """Each one's median. Turns spread any other load over all, and the first only warms up."""
    taken = [[contender() for contender in contenders] for _ in range(rounds + 1)]
    return [median(readings) for readings in zip(*taken[1:], strict=True)]
