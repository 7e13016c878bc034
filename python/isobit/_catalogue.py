"""list_metrics() and list_models(), which give what `metrics=` and `model=` can name."""

from dataclasses import dataclass

from isobit import _native


@dataclass(frozen=True)
class MetricOption:
    default: str | None
    """It is None if it depends on the video, or if there is none."""
    takes: str
    """Such as "0 to 1"."""


@dataclass(frozen=True)
class Metric:
    name: str
    alias: str | None
    description: str
    better: str
    """It is "higher", "lower" or "neither"."""
    version: int
    """It rises with any change to a bit of its scores."""
    series: tuple[str, ...]
    """Those that it gives with its default options."""
    options: dict[str, MetricOption]


@dataclass(frozen=True)
class Model:
    name: str
    short_names: tuple[str, ...]
    sha256: str
    installed: bool


def list_metrics() -> list[Metric]:
    """What `isobit score --list-metrics` shows, in the order of their names."""
    metrics = []
    for name, alias, description, better, version, series, *columns in _native.metrics():
        options = {
            option: MetricOption(default or None, takes)
            for option, default, takes in zip(*columns, strict=True)
        }
        metrics.append(Metric(name, alias or None, description, better, version, series, options))
    return metrics


def list_models() -> list[Model]:
    """Netflix's VMAF models, as `isobit models` shows them."""
    return [Model(*model) for model in _native.models()]
