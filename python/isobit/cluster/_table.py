"""Text and cells, from a file as a spreadsheet has saved it."""

import csv
import io
import re
from collections.abc import Iterator

from bs4 import UnicodeDammit

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[ \t,;]*(?:\r\n|\r|\n)', re.IGNORECASE)


def decode(data: bytes, encoding: str | None) -> str:
    """Raises UnicodeError, or LookupError for an encoding that does not exist."""
    if encoding or not data:
        return data.decode(encoding or "utf-8").lstrip("\ufeff")
    # A byte order mark decides. File names are too short to tell code pages apart, so only one is offered.
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def tables(text: str) -> Iterator[list[tuple[int, list[str]]]]:
    """For each separator that it may have, the rows that are not blank, with their line numbers."""
    stated = _SEPARATOR_LINE.match(text)
    for separator in stated[1] if stated else "\t;,|":
        lines = io.StringIO(text[stated.end() :] if stated else text, newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
        rows = ((reader.line_num + bool(stated), [cell.strip() for cell in row]) for row in reader)
        yield [(line, cells) for line, cells in rows if any(cells)]
