"""python -m isobit.cluster. Exit status: 0 done, 1 bad input or a title that failed, 2 bad usage."""

import argparse
import io
import sys
import time
from pathlib import Path
from typing import Any

from isobit import Error, UsageError
from isobit._calls import printable
from isobit.cluster import Progress, score_catalogue
from isobit.cluster._run import FRAMES_PER_TASK, RETRIES
from isobit.cluster._store import SUMMARY

_PROGRESS_SECONDS = 10
_LISTS = ("model", "metric")
_VALUES = (
    "decode",
    "pair",
    "offset",
    "subsample",
    "scale",
    "reference-crop",
    "distorted-crop",
    "fields",
    "width",
    "height",
    "pixel-format",
    "bit-depth",
)
_FLAGS = ("crop", "stretch", "strict", "allow-damage", "no-film-grain", "no-seek")


def _parse() -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        "python -m isobit.cluster",
        description="Score a catalogue on Ray. Running it again skips the work that is finished.",
        allow_abbrev=False,
    )
    parser.add_argument("catalogue", help='a CSV or JSON file with the columns "reference" and "encode"')
    parser.add_argument("-o", "--output", required=True, help=f"the folder for the reports and {SUMMARY}")
    parser.add_argument("--address", help="of a Ray cluster to join; by default one starts on this machine")
    parser.add_argument("--encoding", help="of the catalogue, such as cp1251; by default Unicode or cp1252")
    parser.add_argument("--frames-per-task", type=int, default=FRAMES_PER_TASK, help="default: %(default)s")
    parser.add_argument("--retries", type=int, default=RETRIES, help="of each task; default: %(default)s")
    parser.add_argument("--threads", type=int, default=0, help="of each task; by default up to 8")
    parser.add_argument("--fabric", default="auto", help="by default both CPUs and GPUs take tasks")
    parser.add_argument("--force", action="store_true", help=f"replace a {SUMMARY} that is not a summary")
    scoring = parser.add_argument_group("as in `isobit score`")
    for names, action in (_LISTS, "append"), (_VALUES, "store"), (_FLAGS, "store_true"):
        for name in names:
            scoring.add_argument(f"--{name}", action=action, default=argparse.SUPPRESS)
    return vars(parser.parse_args())


def _complain(text: str) -> None:
    print(printable(f"isobit: {text}"), file=sys.stderr, flush=True)


class _Printer:
    def __init__(self) -> None:
        self._due = 0.0

    def __call__(self, progress: Progress) -> None:
        for outcome in progress.outcomes:
            for error in outcome.errors:
                _complain(f"{outcome.title.name}: {error}")
            if outcome.report is not None:
                note = " (finished earlier)" if outcome.skipped else ""
                print(printable(f"{outcome.title.name}: {outcome.report}{note}"), flush=True)
        if time.monotonic() >= self._due or progress.titles_done == progress.titles:
            self._due = time.monotonic() + _PROGRESS_SECONDS
            _complain(
                f"{progress.titles_done} of {progress.titles} titles, {progress.frames_done} of the "
                f"{progress.frames} frames counted so far, {progress.retries} retries"
            )


def main() -> int:
    arguments = _parse()
    # A title may have letters that the locale lacks. Standard error does this by default.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        catalogue, encoding = arguments.pop("catalogue"), arguments.pop("encoding")
        outcomes = score_catalogue(catalogue, encoding=encoding, progress=_Printer(), **arguments)
    except (Error, OSError) as error:
        _complain(str(error))
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        _complain("interrupted; the same command goes on from here")
        return 130
    if failed := sum(bool(outcome.errors) for outcome in outcomes):
        _complain(f"{failed} of the {len(outcomes)} titles failed; see {Path(arguments['output']) / SUMMARY}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
