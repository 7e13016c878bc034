"""A GPU's power while another program works, from NVML's energy counter. It covers the whole device."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")
Counter = Callable[[], float]  # Joules so far.
Update = tuple[float, float]  # When a counter moved, and what it then read.

# The counter moves ten times a second, and a program takes some tenths to end.
LEAST_SECONDS = 4
CLOSING_SECONDS = 1.0


def nvml_counter() -> Counter:
    """The first GPU's. Raises OSError if there is none."""
    nvml = ctypes.CDLL("libnvidia-ml.so.1")

    def call(name: str, *arguments: object) -> None:
        if status := getattr(nvml, name)(*arguments):
            raise OSError(f"{name} failed with status {status}")

    device = ctypes.c_void_p()
    call("nvmlInit_v2")
    call("nvmlDeviceGetHandleByIndex_v2", 0, ctypes.byref(device))

    def read() -> float:
        millijoules = ctypes.c_uint64()
        call("nvmlDeviceGetTotalEnergyConsumption", device, ctypes.byref(millijoules))
        return millijoules.value / 1000

    read()
    return read


def steady_watts(updates: list[Update], end: float, seconds: float) -> float:
    """Of a program that ended at `end` after `seconds` of steady work. Its start and close are left out."""
    steady = [update for update in updates if end - seconds <= update[0] <= end - CLOSING_SECONDS]
    if len(steady) < 2:
        raise OSError("the energy counter did not move")
    (first, before), (last, after) = steady[0], steady[-1]
    return (after - before) / (last - first)


def watch(counter: Counter, program: Callable[[], Result], seconds: float) -> tuple[Result, float]:
    """Runs a program whose last `seconds` are steady work, and gives its result and its watts."""
    updates: list[Update] = []
    ended = threading.Event()

    def follow() -> None:
        last = counter()
        while not ended.wait(0.01):
            if (joules := counter()) != last:
                updates.append((time.monotonic(), last := joules))

    follower = threading.Thread(target=follow)
    follower.start()
    try:
        result = program()
        end = time.monotonic()
    finally:
        ended.set()
        follower.join()
    return result, steady_watts(updates, end, seconds)
