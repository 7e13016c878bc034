"""The index: every rule that it must meet by itself, and what later checks need of it."""

from dataclasses import dataclass

from .canonical import Node
from .folder import OBJECTS, require

_MOST_FRAMES = 2**22
_MOST_TICKS = 2**54
_LARGEST_OBJECT = {"mp4": 2**20, "m4s": 2**32 - 1, "base": 2**40, "refine": 2**40}
_NAME = "[0-9A-Za-z_.+-]{1,128}"


@dataclass(frozen=True)
class Blob:
    path: str
    blake3: str
    size: int


@dataclass(frozen=True)
class Source:
    width: int
    height: int
    layout: str  # The chroma, or "rgb".
    depth: int
    frames: int


@dataclass(frozen=True)
class BasePiece:
    frames: int
    object: Blob
    refinement: Blob | None
    sha256: str
    proxy: str


@dataclass(frozen=True)
class Proxy:
    width: int
    height: int
    layout: str
    depth: int


@dataclass(frozen=True)
class Base:
    proxy: Proxy
    pieces: list[BasePiece]


@dataclass(frozen=True)
class Piece:
    frames: int
    start: int
    duration: int
    object: Blob


@dataclass(frozen=True)
class Floor:
    name: str
    codecs: str
    range: str
    width: int
    height: int
    timescale: int
    header: Blob
    pieces: list[Piece]

    @property
    def duration(self) -> int:
        return self.pieces[-1].start + self.pieces[-1].duration

    @property
    def frames(self) -> int:
        return sum(piece.frames for piece in self.pieces)


@dataclass(frozen=True)
class Index:
    floors: list[Floor]
    base: Base | None
    files: dict[str, Blob]  # Objects and manifests, by path.


def _side(node: Node, most: int = 16384) -> int:
    return node.integer(1, most)


def _frames(node: Node) -> int:
    return node.integer(1, _MOST_FRAMES)


def _positive(node: Node) -> int:
    return node.integer(1, 2**31 - 1)


def _check_sse(node: Node) -> None:
    for plane in node.items(3, 3):
        plane.integer()


def _check_request(node: Node) -> None:
    node.require("path" not in node.string("[0-9A-Za-z_.+:=-]{0,1024}"), "names a path")


def _blob(node: Node, path: str, limit: int) -> Blob:
    node.members("blake3", "bytes")
    return Blob(path, node["blake3"].hexadecimal(), node["bytes"].integer(1, limit))


def _object(node: Node, kind: str) -> Blob:
    name = node.members("blake3", "bytes")["blake3"].hexadecimal()
    return _blob(node, f"{OBJECTS}/{name}.{kind}", _LARGEST_OBJECT[kind])


def _source(node: Node) -> Source:
    colour = "chroma", "depth", "matrix", "transfer", "range"
    node.members("width", "height", *colour, "frames", "rate", "pictures")
    rgb = node["matrix"].string("bt709|bt601|bt2020|rgb") == "rgb"
    chroma = node["chroma"].string("444" if rgb else "400|420|422|444")
    node["transfer"].string("sdr|pq|hlg")
    node["range"].string("limited|full")
    node["pictures"].hexadecimal()
    for term in node["rate"].items(2, 2):
        _positive(term)
    width, height, depth = _side(node["width"]), _side(node["height"]), node["depth"].integer(8, 16)
    return Source(width, height, "rgb" if rgb else chroma, depth, _frames(node["frames"]))


def _base_piece(node: Node) -> BasePiece:
    node.members("frames", "object", "sha256", "proxy", "sse", optional=["refinement"])
    _check_sse(node["sse"])
    return BasePiece(
        frames=_frames(node["frames"]),
        object=_object(node["object"], "base"),
        refinement=_object(node["refinement"], "refine") if "refinement" in node else None,
        sha256=node["sha256"].hexadecimal(),
        proxy=node["proxy"].hexadecimal(),
    )


def _base(node: Node, source: Source) -> Base:
    node.members("width", "height", "codec", "encoder", "quantiser", "search", "conform", "pieces")
    node["codec"].require(node["codec"].value == 1, "is one that this verifier does not know")
    _positive(node["encoder"])
    _positive(node["conform"])
    node["quantiser"].integer(1, 255)
    node["search"].integer(0, 64)
    pieces = [_base_piece(piece) for piece in node["pieces"].items(1)]
    node.require(sum(piece.frames for piece in pieces) == source.frames, "does not have the source's frames")
    node.require(len({piece.refinement is None for piece in pieces}) == 1, "refines only some pieces")
    width, height = _side(node["width"], source.width), _side(node["height"], source.height)
    return Base(Proxy(width, height, source.layout, source.depth), pieces)


def _scoring(node: Node) -> int:
    """The number of series."""
    node.members("conform", "reshape", "metrics", "models", "series")
    _positive(node["conform"])
    node["reshape"].string("refuse|crop|stretch")
    for metric in node["metrics"].items(0, 64):
        _check_request(metric)
    for model in node["models"].items(0, 64):
        model.members("modifiers", "series", "sha256")
        _check_request(model["modifiers"])
        model["series"].string(_NAME)
        model["sha256"].hexadecimal()
    all_series = node["series"].items(1, 256)
    for series in all_series:
        series.members("arithmetic", "name")["name"].string(_NAME)
        arithmetic = series["arithmetic"]
        arithmetic.require(1 <= len(arithmetic.names()) <= 64, "does not have 1 to 64 members")
        for name in arithmetic.names():
            Node(name, f"a name in {arithmetic.place}").string(_NAME)
            _positive(arithmetic[name])
    return len(all_series)


def _quality(node: Node, series: int) -> int:
    """The number of pairs."""
    node.members("pairs", "sse", "mean", "min")
    _check_sse(node["sse"])
    for score in node["mean"].items(series, series) + node["min"].items(series, series):
        score.require(int(score.hexadecimal(16), 16) >> 52 & 0x7FF != 0x7FF, "is not finite")
    return _frames(node["pairs"])


def _floor(node: Node, source: Source | None, series: int) -> Floor:
    node.members(
        "name", "codecs", "range", "width", "height", "timescale", "header", "pieces", optional=["unpaired"]
    )
    pieces, start = [], 0
    pairs = node["unpaired"].integer(0, _MOST_FRAMES) if "unpaired" in node else 0
    for piece in node["pieces"].items(1):
        piece.members("frames", "duration", "object", *(["quality"] if source else []))
        duration = piece["duration"].integer(1, _MOST_TICKS)
        pieces.append(Piece(_frames(piece["frames"]), start, duration, _object(piece["object"], "m4s")))
        start += duration
        pairs += _quality(piece["quality"], series) if source else 0
    floor = Floor(
        name=node["name"].string("(av1|h264|hevc|vp9)-[0-9a-z-]{1,32}"),
        codecs=node["codecs"].string(r"(avc1|avc3|hvc1|hev1|av01|vp09)\.[0-9A-Za-z.]{1,64}"),
        range=node["range"].string("SDR|PQ|HLG"),
        width=_side(node["width"]),
        height=_side(node["height"]),
        timescale=_positive(node["timescale"]),
        header=_object(node["header"], "mp4"),
        pieces=pieces,
    )
    node.require(floor.frames <= _MOST_FRAMES and floor.duration <= _MOST_TICKS, "is too long")
    node.require(source is None or pairs == source.frames, "is not scored against each frame of the source")
    return floor


def _check_ladder(floors: list[Floor]) -> None:
    require(len({floor.name for floor in floors}) == len(floors), "has two floors of one name")
    for floor in floors[1:]:
        first = floors[0]
        aligned = len(floor.pieces) == len(first.pieces) and all(
            500 * abs(a.start * floor.timescale - b.start * first.timescale)
            <= first.timescale * floor.timescale
            for a, b in zip(first.pieces, floor.pieces, strict=True)
        )
        require(aligned, f"has pieces of {floor.name} that do not line up with those of {first.name}")


def _files(manifests: Node, floors: list[Floor], base: Base | None) -> dict[str, Blob]:
    names = ["master.m3u8", "manifest.mpd", *(f"{floor.name}.m3u8" for floor in floors)] if floors else []
    manifests.members(*names)
    blobs = [_blob(manifests[name], name, 2**28) for name in names]
    for floor in floors:
        blobs += [floor.header, *(piece.object for piece in floor.pieces)]
    for piece in base.pieces if base else []:
        blobs += filter(None, (piece.object, piece.refinement))
    files: dict[str, Blob] = {}
    for blob in blobs:
        require(files.setdefault(blob.path, blob) == blob, f"gives two sizes for {blob.path}")
    return files


def read_index(node: Node) -> Index:
    node.members("format", "floors", "manifests", optional=["source", "base", "scoring"])
    rungs = node["floors"].items(0, 64)
    source = _source(node["source"]) if "source" in node else None
    require(source or "base" not in node, "has a base but no source")
    require(rungs or "base" in node, "has neither a base nor a floor")
    require(
        ("scoring" in node) == bool(source and rungs), "must have scoring just if it has a source and a floor"
    )
    base = _base(node["base"], source) if source and "base" in node else None
    series = _scoring(node["scoring"]) if "scoring" in node else 0
    floors = [_floor(rung, source, series) for rung in rungs]
    _check_ladder(floors)
    return Index(floors, base, _files(node["manifests"], floors, base))
