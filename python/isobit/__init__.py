"""Scores video quality, with the same bits on every CPU and GPU.

report = isobit.score("source.y4m", "encode.mp4")
print(report.pooled["vmaf"]["mean"], report.per_frame["vmaf"].min())
"""

# A process has one libcrypto. Python's comes first, as its `ssl` may need a newer one than the system's.
import hashlib  # noqa: F401

from isobit import _native
from isobit._catalogue import Metric, MetricOption, Model, list_metrics, list_models
from isobit._compare import Comparison, Difference, compare
from isobit._encode import encode, ladder
from isobit._encoding import EncodedShot, Encoding, HullPoint
from isobit._errors import (
    CheckError,
    DeviceError,
    Error,
    InputError,
    Notice,
    OutOfMemoryError,
    ScoreWarning,
    UnsupportedError,
    UsageError,
)
from isobit._merge import count_frames, list_files, merge
from isobit._package import Outcome, create_key, pack, unpack, verify
from isobit._report import Event, Report, Result, Segment, Shot, Still, Viewing
from isobit._rows import Row
from isobit._score import score
from isobit._video import Video

__version__ = _native.version()

__all__ = [
    "CheckError",
    "Comparison",
    "DeviceError",
    "Difference",
    "EncodedShot",
    "Encoding",
    "Error",
    "Event",
    "HullPoint",
    "InputError",
    "Metric",
    "MetricOption",
    "Model",
    "Notice",
    "OutOfMemoryError",
    "Outcome",
    "Report",
    "Result",
    "Row",
    "ScoreWarning",
    "Segment",
    "Shot",
    "Still",
    "UnsupportedError",
    "UsageError",
    "Video",
    "Viewing",
    "compare",
    "count_frames",
    "create_key",
    "encode",
    "ladder",
    "list_files",
    "list_metrics",
    "list_models",
    "merge",
    "pack",
    "score",
    "unpack",
    "verify",
]
