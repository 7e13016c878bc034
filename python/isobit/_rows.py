"""Scores as a run finds them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from isobit import _native


@dataclass(frozen=True)
class Row:
    """The final scores of one frame of one distorted video."""

    video: int
    """Its place among the distorted videos, from 0."""
    path: str
    frame: int
    """Of the reference."""
    seconds: float | None
    """From the reference's first frame, or None if the reference has no clock."""
    scores: dict[str, float]
    """By series."""


RowSink: TypeAlias = Callable[[Row], object]


def new_rows(job: "_native.Job[_native.Report]", paths: Sequence[str]) -> Iterator[Row]:
    series, rows = job.rows()
    for video, frame, seconds, values in rows:
        scores = {name: value for name, value in zip(series, values, strict=True) if not math.isnan(value)}
        yield Row(video, paths[video], frame, None if math.isnan(seconds) else seconds, scores)
