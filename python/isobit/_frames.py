"""Scores videos in memory, a frame at a time."""

import contextlib
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isobit import _cuda, _native
from isobit._calls import PROGRESS_SECONDS, Progress, Settings, warn
from isobit._errors import Error, InputError, UnsupportedError
from isobit._video import Format, Plane, Video, describe, planes_of
from isobit._views import View, host_view, is_array, view_of


class Batch(NamedTuple):
    native: _native.Batch
    frames: int
    format: Format
    gpu: int | None


class Reader:
    """Turns one video's arrays into batches that stay as they are until they have been read."""

    def __init__(self, name: str, video: Video) -> None:
        self.expected = 0
        """The number of frames, if it is known."""
        self._name = name
        self._video = video
        self._count = 0
        self._lent: weakref.WeakValueDictionary[int, View] = weakref.WeakValueDictionary()

    def __iter__(self) -> Iterator[Batch]:
        frames = self._video.frames
        whole = is_array(frames) or isinstance(frames, tuple)
        items = [frames] if whole else frames
        if not isinstance(items, Iterable):
            raise InputError(f"{self._name}: expected a path or arrays, not {type(items).__name__}")
        for item in items:
            for batch in self._read(item, whole, may_change=not isinstance(items, list)):
                yield batch
                self._count += batch.frames

    def _read(self, item: object, whole: bool, may_change: bool) -> Iterator[Batch]:
        """Frames are read some time after they are submitted, when an iterator may have overwritten them."""
        try:
            views = [view_of(plane) for plane in (item if isinstance(item, tuple) else [item])]
            planes = planes_of(self._video, views)
            count, in_place = planes[0].frames, all(plane.in_place for plane in planes)
            self.expected = count if whole else 0
            if count == 0:
                return
            if views[0].gpu is None and (may_change or not in_place):
                for frame in range(count):
                    yield self._copy([view.owner[frame] if count > 1 else view.owner for view in views])
                return
            if not in_place:
                raise UnsupportedError("the rows of a CUDA tensor must be contiguous; make a contiguous copy")
            if may_change and self._lent.setdefault(views[0].address, views[0]) is not views[0]:
                raise InputError("the iterator reuses a CUDA tensor that is still to be read; yield a copy")
            yield self._batch(views, planes)
        except Error as error:
            raise type(error)(f"{self._name}: frame {self._count}: {error}") from None

    def _copy(self, arrays: Sequence[ArrayLike]) -> Batch:
        views = [host_view(np.array(array, order="C")) for array in arrays]
        return self._batch(views, planes_of(self._video, views))

    def _batch(self, views: Sequence[View], planes: Sequence[Plane]) -> Batch:
        picture, layout = describe(self._video, planes, views[0].sample_bytes)
        places = [(plane.address, plane.pitch, plane.frame_step) for plane in planes]
        on_device = views[0].gpu is not None
        native = _native.Batch(self._name, picture, layout, on_device, self._video.clamp, places, views)
        return Batch(native, planes[0].frames, picture, views[0].gpu)


class Feed:
    """A place in one video. `current` is None after the last frame."""

    def __init__(self, name: str, video: Video) -> None:
        reader = Reader(name, video)
        self.name = name
        self.position = 0
        self._batches = iter(reader)
        self._index = 0
        self.current = next(self._batches, None)
        if self.current is None:
            raise InputError(f"{name}: it has no frames")
        self.format, self.gpu, self.expected = self.current.format, self.current.gpu, reader.expected

    def frame(self) -> tuple[_native.Batch, int]:
        assert self.current is not None
        return self.current.native, self._index

    def advance(self) -> None:
        assert self.current is not None
        self.position += 1
        self._index += 1
        if self._index < self.current.frames:
            return
        self._index, self.current = 0, next(self._batches, None)
        if self.current is not None and self.current.format != self.format:
            raise InputError(
                f"{self.name}: frame {self.position} has another size or other planes than the first; "
                "the planes of one frame go in a tuple"
            )


def _make_scorer(feeds: Sequence[Feed], settings: Settings, frame_rate: float) -> _native.Scorer:
    gpus = {feed.gpu for feed in feeds if feed.gpu is not None}
    if len(gpus) > 1:
        raise UnsupportedError(f"the tensors are on several GPUs: {sorted(gpus)}")
    device = _cuda.open_gpu(gpus.pop()).device if gpus else None
    reference, *distorted = feeds
    for feed in distorted:
        # The library would give grey chroma to luma alone.
        if feed.format.has_chroma != reference.format.has_chroma:
            raise InputError(
                f"{feed.name}: only one of it and the reference has chroma; give both the same planes"
            )
    *preferred, last = reference.format.targets([feed.format for feed in distorted])
    for target in preferred:
        with contextlib.suppress(InputError):
            return _native.Scorer(device, settings, target, len(distorted), frame_rate)
    return _native.Scorer(device, settings, last, len(distorted), frame_rate)


def score_frames(
    videos: Sequence[Video], settings: Settings, frame_rate: float, progress: Progress | None
) -> _native.Report:
    """The first video is the reference."""
    feeds = [Feed(f"video {i - 1}" if i else "reference", video) for i, video in enumerate(videos)]
    reference = feeds[0]
    scorer = _make_scorer(feeds, settings, frame_rate)
    try:
        warn(scorer.notices())
        due = 0.0
        while reference.current is not None:
            scorer.submit([feed.frame() for feed in feeds])
            for feed in feeds:
                feed.advance()
            _require_same_length(feeds)
            if progress is not None and (reference.current is None or time.monotonic() >= due):
                progress(reference.position, reference.expected)
                due = time.monotonic() + PROGRESS_SECONDS
        return scorer.finish()
    finally:
        scorer.close()


def _require_same_length(feeds: Sequence[Feed]) -> None:
    for feed in feeds[1:]:
        if (feed.current is None) != (feeds[0].current is None):
            ended, other = (feed, feeds[0]) if feed.current is None else (feeds[0], feed)
            raise InputError(f"{ended.name} ends after {ended.position} frames, and {other.name} has more")
