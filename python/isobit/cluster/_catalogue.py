"""A list of references and their encodes, in CSV or JSON."""

import csv
import json
import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from isobit._calls import FilePath
from isobit._errors import InputError, UsageError
from isobit.cluster._table import decode, tables

_RAW_OPTIONS = ("width", "height", "pixel_format", "bit_depth")
# Headers, without their case, spaces, punctuation and digits. The likeliest come first.
_FILE = "s?(video|clip)?s?(file|filename|filepath|path)?s?"
_COLUMNS = {
    "title": ["title", "name"],
    "reference": [name + _FILE for name in ("reference", "source", "master", "original", "src", "ref")],
    "encode": [name + _FILE for name in ("encode", "distorted", "dist?", "encoded", "rendition")],
    **{option: [option.replace("_", "")] for option in _RAW_OPTIONS},
}

# Where a row is, and the column and text of each cell.
Row: TypeAlias = tuple[str, list[tuple[str | None, str]]]


@dataclass(frozen=True)
class Title:
    """A reference and its encodes."""

    name: str
    reference: str
    encodes: tuple[str, ...]
    options: tuple[tuple[str, str], ...] = ()
    """Keywords of `isobit.score` for this title alone."""
    error: str | None = None
    """What is wrong with its row."""


def _columns(headers: Iterable[str]) -> list[str | None]:
    """Only a column's likeliest name counts: beside "encode", a "rendition" is a label such as 720p."""
    words = [re.sub(r"[\W\d_]", "", header.lower()) for header in headers]
    columns: dict[str, str] = {}
    for column, patterns in _COLUMNS.items():
        matches = ([word for word in words if re.fullmatch(pattern, word)] for pattern in patterns)
        columns.update(dict.fromkeys(next(filter(None, matches), []), column))
    return [columns.get(word) for word in words]


def _csv_rows(text: str) -> list[Row]:
    candidates = list(tables(text))
    for table in candidates:
        for index, (_, header) in enumerate(table):
            columns = _columns(header)
            if "reference" in columns and "encode" in columns:
                body = [(line, cells) for line, cells in table[index + 1 :] if cells != header]
                return [(f"line {line}", list(zip(columns, cells, strict=False))) for line, cells in body]
    # Without a header, the first row must be all file names.
    for table in candidates:
        names = [cell for cell in table[0][1] if cell] if table else []
        if len(names) > 1 and all(re.search(r"\.\w+$", name) for name in names):
            return [(f"line {line}", _by_position(cells)) for line, cells in table]
    if any(candidates):
        raise ValueError('it needs a header with the columns "reference" and "encode"')
    return []


def _by_position(cells: Iterable[str]) -> list[tuple[str | None, str]]:
    return [("encode" if index else "reference", cell) for index, cell in enumerate(cells)]


def _json_texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return ["" if item is None else str(item) for item in items]


def _json_rows(text: str) -> list[Row]:
    entries = json.loads(text)
    if isinstance(entries, dict):
        entries = entries.get("titles")
    if not isinstance(entries, list):
        raise ValueError("it is not a list of titles")
    rows: list[Row] = []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, dict):
            members = zip(_columns(entry), entry.values(), strict=True)
            cells = [(column, text) for column, value in members for text in _json_texts(value)]
        else:
            cells = _by_position(_json_texts(entry))
        rows.append((f"entry {number}", cells))
    return rows


# A name with a zero byte, or too long, does not exist.
_exists = os.path.exists


def _locate(name: str, folder: Path) -> str:
    """Windows parts a path with backslashes, and macOS may keep an accent apart from its letter."""
    path = str(folder / os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown user.)
    slashed = name.replace("\\", "/")
    spellings = slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed)
    return next(filter(_exists, [path, *(str(folder / other) for other in spellings)]), path)


def _title_of(row: Row, catalogue: Path) -> Title:
    place, cells = row

    def texts(column: str) -> list[str]:
        return [text for name, text in cells if name == column and text]

    references, encodes = (
        [_locate(name, catalogue.absolute().parent) for name in texts(column)]
        for column in ("reference", "encode")
    )
    name = (texts("title") or [Path(path).name for path in references] or [place])[0]
    # A column with blanks is often saved as floats.
    options = tuple(
        (option, re.sub(r"[.,]0$", "", text)) for option in _RAW_OPTIONS for text in texts(option)[:1]
    )
    fault = None
    if len(references) != 1 or not encodes:
        fault = f"{catalogue}: {place} needs one reference and at least one encode"
    return Title(name, references[0] if references else "", tuple(encodes), options, fault)


def _titles_of(text: str, catalogue: Path) -> list[Title]:
    is_json = catalogue.suffix.lower() == ".json" or re.match(r'\s*(\[\s*[\[{\]]|\{\s*")', text)
    ladders: dict[Title, dict[str, None]] = {}
    for row in _json_rows(text) if is_json else _csv_rows(text):
        title = _title_of(row, catalogue)
        ladders.setdefault(replace(title, encodes=()), {}).update(dict.fromkeys(title.encodes))
    return [replace(title, encodes=tuple(encodes)) for title, encodes in ladders.items()]


def read_catalogue(path: FilePath, encoding: str | None = None) -> list[Title]:
    """Rows with the same title and reference make one `Title`. A bad row makes one with an `error`.

    The text is Unicode or Windows-1252, unless `encoding` names another.
    """
    catalogue = Path(os.fsdecode(path))
    try:
        data = catalogue.read_bytes()
        if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            raise ValueError("it is a workbook; save it as CSV")
        titles = _titles_of(decode(data, encoding), catalogue)
    except OSError as error:
        raise InputError(f"{catalogue}: cannot read: {error.strerror}") from None
    except (ValueError, csv.Error, RecursionError) as error:
        raise InputError(f"{catalogue}: not a catalogue: {error}") from None
    except LookupError as error:
        raise UsageError(str(error)) from None
    if not titles:
        raise InputError(f"{catalogue}: it lists no title")
    return titles
