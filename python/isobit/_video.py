"""Videos in memory: from the shapes of their arrays to the library's formats and layouts."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple, TypeAlias

from isobit._errors import InputError, UsageError
from isobit._views import Array, View

Planes: TypeAlias = Array | tuple[Array, ...]
Frames: TypeAlias = Planes | Iterable[Planes]

# These are in the order of the values in isobit/frame.h.
_CHROMA_SHIFTS = ((1, 1), (0, 1), (0, 0))
_MATRICES = (None, "bt709", "bt601", "bt2020", None, "ictcp")
_TRANSFERS = (None, "sdr", "pq", "hlg", "srgb", "gamma22", "gamma28", "linear")
_PRIMARIES = (None, "bt709", "bt601-625", "bt601-525", "bt2020", "p3")
_SITINGS = (None, "left", "centre", "top-left", "top", "bottom-left", "bottom")
_CHROMA_444, _CHROMA_400 = 2, 3
_LIMITED, _FULL = 1, 2
_BT709, _RGB = 1, 4
_SDR = 1
_PLANAR, _PLANAR_HIGH, _SEMI_PLANAR, _PACKED_RGB, _PACKED_RGBA = 0, 1, 2, 10, 11


class Format(NamedTuple):
    """isobit_format."""

    width: int
    height: int
    chroma: int
    depth: int
    matrix: int
    range: int
    transfer: int
    primaries: int
    siting: int

    @property
    def has_chroma(self) -> bool:
        return self.chroma != _CHROMA_400

    def targets(self, distorted: Sequence["Format"]) -> list["Format"]:
        """What to score this reference in, best first. RGB stays only if every metric reads it."""
        deepest = self._replace(depth=max(other.depth for other in (self, *distorted)))
        if self.matrix != _RGB:
            has_rgb = any(other.matrix == _RGB for other in distorted)
            matrix = self.matrix or (_BT709 if has_rgb else 0)
            return [deepest._replace(matrix=matrix, range=self.range or _LIMITED)]
        matrix = next((other.matrix for other in distorted if other.matrix not in (0, _RGB)), _BT709)
        return [deepest, deepest._replace(matrix=matrix, range=_LIMITED)]


@dataclass(frozen=True, eq=False)
class Video:
    """Frames, and what their shapes cannot tell.

    `frames` is a frame, a batch of frames along a first axis, or a list or iterator of either. A frame is an
    array of luma, or a tuple of planes.
    """

    frames: Frames
    _: KW_ONLY
    bit_depth: int | None = None
    """Needed for 16-bit words. A sample above it is an error, unless `clamp` is set."""
    layout: Literal["planar", "planar_high", "semi_planar", "rgb"] = "planar"
    matrix: Literal["bt709", "bt601", "bt2020", "ictcp"] | None = None
    full_range: bool = False
    transfer: Literal["sdr", "pq", "hlg", "srgb", "gamma22", "gamma28", "linear"] | None = None
    primaries: Literal["bt709", "bt601-625", "bt601-525", "bt2020", "p3"] | None = None
    siting: Literal["left", "centre", "top-left", "top", "bottom-left", "bottom"] | None = None
    clamp: bool = False

    def __post_init__(self) -> None:
        for name, choices in (
            ("bit_depth", (None, *range(8, 17))),
            ("layout", ("planar", "planar_high", "semi_planar", "rgb")),
            ("matrix", _MATRICES),
            ("transfer", _TRANSFERS),
            ("primaries", _PRIMARIES),
            ("siting", _SITINGS),
        ):
            if (value := getattr(self, name)) not in choices:
                raise UsageError(f"{name} {value!r}: expected {', '.join(str(c) for c in choices if c)}")


class Plane(NamedTuple):
    """A view as frames of rows of pixels. Steps are in bytes."""

    address: int
    frames: int
    rows: int
    columns: int
    channels: int
    frame_step: int
    pitch: int
    in_place: bool
    """Whether the library can read it as it lies."""


def _plane_of(view: View, has_channels: bool) -> Plane:
    shape, strides = view.shape, view.strides
    if not has_channels:
        shape, strides = (*shape, 1), (*strides, 0)
    if len(shape) == 3:
        shape, strides = (1, *shape), (0, *strides)
    if len(shape) != 4:
        axes = "height, width, channels" if has_channels else "height, width"
        raise InputError(f"an array has the shape {view.shape}; expected ({axes}) or (frames, {axes})")
    frames, rows, columns, channels = shape
    pixel = channels * view.sample_bytes
    # The stride of an axis of one entry may be anything.
    pitch = strides[1] if rows > 1 else columns * pixel
    in_place = (
        (channels == 1 or strides[3] == view.sample_bytes)
        and (columns == 1 or strides[2] == pixel)
        and (abs(pitch) if view.gpu is None else pitch) >= columns * pixel
    )
    return Plane(view.address, frames, rows, columns, channels, strides[0], pitch, in_place)


def planes_of(video: Video, views: Sequence[View]) -> list[Plane]:
    """Raises InputError unless there is a view for each plane of the layout, with as many frames."""
    counts = (2,) if video.layout == "semi_planar" else (1, 3)
    if len(views) not in counts:
        raise InputError(
            f"the {video.layout} layout takes a tuple of {' or '.join(map(str, counts))} planes, not "
            f"{len(views)}; give frames in a list"
        )
    packed = {("rgb", 1): 0, ("semi_planar", 2): 1}.get((video.layout, len(views)))
    planes = [_plane_of(view, i == packed) for i, view in enumerate(views)]
    if len({(p.frames, view.sample_bytes, view.gpu) for p, view in zip(planes, views, strict=True)}) > 1:
        raise InputError("its planes differ in their number of frames, their type or their device")
    if len(views) == 1 and packed is None and len(views[0].shape) == 3 and planes[0].columns in (1, 3, 4):
        raise InputError(f"the shape {views[0].shape} is no batch of luma; for RGB, give Video(layout='rgb')")
    return planes


def _depth_of(video: Video, sample_bytes: int) -> int:
    if video.bit_depth is None and sample_bytes == 2:
        raise UsageError("its samples are 16-bit words, so give bit_depth")
    depth = video.bit_depth or 8
    if (depth > 8) != (sample_bytes == 2):
        raise InputError(f"bit_depth is {depth}, and its samples have {8 * sample_bytes} bits")
    return depth


def _chroma_of(planes: Sequence[Plane]) -> int:
    luma, *others = planes
    if not others:
        return _CHROMA_400
    sizes = {(plane.rows, plane.columns) for plane in others}
    for chroma, (down, across) in enumerate(_CHROMA_SHIFTS):
        if sizes == {((luma.rows + down) >> down, (luma.columns + across) >> across)}:
            return chroma
    shown = ", ".join(f"{plane.columns}x{plane.rows}" for plane in planes)
    raise InputError(f"planes of {shown} are not 4:2:0, 4:2:2 or 4:4:4")


def _layout_of(video: Video, planes: Sequence[Plane]) -> int:
    channels = planes[-1].channels
    if video.layout == "semi_planar":
        if channels != 2:
            raise InputError(f"its chroma has {channels} channels, not 2")
        return _SEMI_PLANAR
    if video.layout == "rgb" and len(planes) == 1:
        if channels not in (3, 4):
            raise InputError(f"its last axis has {channels} channels, not 3 or 4; give planes as a tuple")
        return _PACKED_RGB if channels == 3 else _PACKED_RGBA
    return _PLANAR_HIGH if video.layout == "planar_high" else _PLANAR


def describe(video: Video, planes: Sequence[Plane], sample_bytes: int) -> tuple[Format, int]:
    """The format and the layout."""
    transfer = _TRANSFERS.index(video.transfer)
    picture = Format(
        planes[0].columns,
        planes[0].rows,
        _chroma_of(planes),
        _depth_of(video, sample_bytes),
        _MATRICES.index(video.matrix),
        _FULL if video.full_range else 0,
        transfer,
        _PRIMARIES.index(video.primaries),
        _SITINGS.index(video.siting),
    )
    if video.layout == "rgb":
        if picture.chroma not in (_CHROMA_444, _CHROMA_400):
            raise InputError("its R, G and B planes differ in size")
        picture = picture._replace(chroma=_CHROMA_444, matrix=_RGB, range=_FULL, transfer=transfer or _SDR)
    return picture, _layout_of(video, planes)
