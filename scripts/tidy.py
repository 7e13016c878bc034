#!/usr/bin/env python3
"""Run clang-tidy on C++ sources, in parallel and in batches.

Sources are joined as joining.py allows and checked as one, with all their include paths; the build is what
keeps layers apart. Those that do not compile together after all are checked again apart.
"""

import argparse
import bisect
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

from joining import OWN_NAME, Source, make_groups, weight

CONFIGURATION = Path(__file__).resolve().parents[1] / ".clang-tidy"
BATCH_BYTES = 300_000
# Warnings are the build's business.
FLAGS = ("-std=c++20", "-w", "-ferror-limit=0")
PREPROCESSOR_FLAG = re.compile(r"-D|-I|-isystem")
COMPILE_ERROR = "[clang-diagnostic-error]"


def read_flags(build: Path) -> dict[Path, tuple[str, ...]]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace(" -isystem ", " -isystem"))
        compiled = Path(entry["file"])
        joined = compiled.parent.name == "Unity"
        for name in re.findall(r'#include "(.*)"', compiled.read_text()) if joined else [compiled]:
            flags[Path(name).resolve()] = tuple(filter(PREPROCESSOR_FLAG.match, words))
    return flags


def movable_text(source: Source) -> str:
    """With whole paths for the neighbours that it includes by their bare names."""

    def locate(found: re.Match[str]) -> str:
        neighbour = source.path.parent / found[0]
        return str(neighbour) if neighbour.is_file() else found[0]

    return re.sub(r'(?<=#include ")[^"]+', locate, source.text)


def tidy(batch: list[Source]) -> str:
    """What clang-tidy objects to, or "" if nothing. The report names the sources.

    They are joined as text, since some checks look only at the main file.
    """
    texts = [movable_text(source) for source in batch]
    starts = [0, *accumulate(text.count("\n") for text in texts[:-1])]

    def place(found: re.Match[str]) -> str:
        index = bisect.bisect_left(starts, int(found[1])) - 1
        return f"{batch[index].path}:{int(found[1]) - starts[index]}"

    flags = dict.fromkeys(flag for source in batch for flag in source.flags)
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.write(OWN_NAME.sub(f'"{joined.name}"', "".join(texts)))
        joined.flush()
        options = ["--quiet", f"--config-file={CONFIGURATION}"]
        command = ["clang-tidy", *options, joined.name, "--", *FLAGS, *flags]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0:
        return ""
    report = done.stdout or f"{batch[0].path} and its batch: status {done.returncode}\n{done.stderr}"
    return re.sub(rf"{re.escape(joined.name)}:(\d+)", place, report)


def findings(batch: list[Source]) -> str:
    report = tidy(batch)
    errors = [line for line in report.splitlines() if COMPILE_ERROR in line]
    if not errors or len(batch) == 1:
        return report
    print(f"tidy.py: splitting a batch: {errors[0]}", flush=True)
    apart = [source for source in batch if any(line.startswith(f"{source.path}:") for line in errors)]
    if len(apart) in (0, len(batch)):
        apart = batch[: len(batch) // 2]
    return findings(apart) + findings([source for source in batch if source not in apart])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument(
        "--build", type=Path, default=Path("build"), help="a folder that CMake has configured"
    )
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    flags = read_flags(args.build)
    sources = sorted(source.resolve() for source in args.sources)
    if unbuilt := [str(source) for source in sources if source not in flags]:
        print(f"tidy.py: no target builds {', '.join(unbuilt)}", file=sys.stderr)
        return 1

    batches = make_groups((Source(source, flags[source]) for source in sources), BATCH_BYTES)
    # The slowest come first, so that the jobs end together.
    batches.sort(key=lambda batch: (batch[0].is_highway, weight(batch)), reverse=True)
    failed = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for report in pool.map(findings, batches):
            failed += bool(report)
            print(report, end="", flush=True)
    print(f"{len(sources)} sources checked in {len(batches)} batches, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
