"""What the workers run. They read the videos, and write nothing that lasts."""

import os
import tempfile
import warnings
from typing import Any

import isobit
from isobit.cluster._catalogue import Title

_READING = ("width", "height", "pixel_format", "bit_depth", "allow_damage", "threads")
_DEFERRED = "--alignment defer leaves the search"


def count_frames(title: Title, options: dict[str, Any]) -> int:
    return isobit.count_frames(title.reference, **{name: options.get(name) for name in _READING})


def score_range(title: Title, options: dict[str, Any]) -> str | None:
    """Gives None if the title must be searched first. `searched` is then the report of that search."""
    options = dict(options)
    if (searched := options.pop("searched", None)) is not None:
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            file.write(os.fsencode(searched))
            file.flush()
            return score(title, {**options, "alignment": file.name})
    try:
        text = score(title, {**options, "alignment": "defer"})
    except isobit.InputError as error:
        if _DEFERRED in str(error):
            return None
        raise
    return None if _DEFERRED in text else text


def score(title: Title, options: dict[str, Any]) -> str:
    """The report carries its warnings, and the errors of single encodes, to the merge."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return isobit.score(title.reference, title.encodes, **{**options, "allow_empty": True}).text()
        except isobit.InputError as error:
            if error.report is None:
                raise
            return error.report.text()
