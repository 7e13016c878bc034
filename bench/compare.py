#!/usr/bin/env python3
"""Time a libvmaf of your own beside isobit, on the same Y4M frames.

    compare.py ref.y4m dis.y4m --vmaf PATH/TO/vmaf --threads 1 2
    compare.py ref.y4m dis.y4m --vmaf PATH/TO/vmaf --metric float_ssim
    compare.py ref.y4m dis.y4m --libvmaf-cuda PATH/TO/libvmaf.so

--vmaf times whole processes on the CPU; give it a build without CUDA. --libvmaf-cuda measures steady
rates on up to 32 preloaded frames, and reports libvmaf's fastest way to take them. The two programs
run in turn, and each figure is the median of its runs. --energy adds the GPU's millijoules a frame; nothing
else may use the GPU meanwhile.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import power

HERE = Path(__file__).resolve().parent
# The series to compare, where it is not named as its metric is.
SERIES = {"ciede": "ciede2000", "psnr": "psnr_y", "adm": "integer_adm2", "vif": "integer_vif_scale0"}
PRELOADED_PAIRS = 32  # As many as `isobit bench` holds.
# For each place where frames may start, the methods of libvmaf_cuda.cpp that start there.
METHODS = {"device": ["device"], "pinned": ["pinned"], "host": ["pageable", "staged"]}

Command = Sequence[str | int | float | Path]


class ComparisonError(Exception):
    """Why a comparison cannot be made, in one line."""


@dataclass(frozen=True)
class Measurement:
    fps: float
    frames: int  # Those that the mean covers.
    mean: float
    peak_mb: float | None = None
    millijoules: float | None = None  # A frame.


@dataclass(frozen=True)
class Row:
    setting: str
    libvmaf: Measurement
    isobit: Measurement
    libvmaf_fps_by_method: dict[str, float]

    @property
    def ratio(self) -> float:
        return self.isobit.fps / self.libvmaf.fps


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_mb: float  # Linux counts it from the fork, so it is never below this script's own size.


def run(command: Command, stdin: Path = Path(os.devnull)) -> Finished:
    """Run a command to its end, and raise ComparisonError if it fails."""
    with stdin.open("rb") as source, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdin=source, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        output = out.read().decode(errors="replace")
        if process.returncode != 0:
            said = (errors.read().decode(errors="replace") or output).strip().splitlines()
            raise ComparisonError(
                f"{command[0]} ended with status {process.returncode}: {'; '.join(said[-3:])}"
            )
    return Finished(output, seconds, usage.ru_maxrss * 1024 / 1e6)


def median(runs: list[Measurement]) -> Measurement:
    """The run of middle speed; of two, the slower."""
    fps = statistics.median_low(each.fps for each in runs)
    return next(each for each in runs if each.fps == fps)


def contest(
    setting: str,
    methods: Mapping[str, Callable[[], Measurement]],
    isobit: Callable[[], Measurement],
    runs: int,
) -> Row:
    """Take turns, so that a change in the machine's load or clock falls on both sides."""
    theirs: dict[str, list[Measurement]] = {name: [] for name in methods}
    ours = []
    for turn in range(runs):
        print(f"{setting}: run {turn + 1} of {runs}", file=sys.stderr, flush=True)
        for name, measure in methods.items():
            theirs[name].append(measure())
        ours.append(isobit())
    medians = {name: median(each) for name, each in theirs.items()}
    best = max(medians.values(), key=lambda each: each.fps)
    if best.frames != ours[0].frames:
        raise ComparisonError(f"{setting}: libvmaf scored {best.frames} frames and isobit {ours[0].frames}")
    return Row(setting, best, median(ours), {name: each.fps for name, each in medians.items()})


@dataclass(frozen=True)
class Y4m:
    path: Path
    width: int
    height: int
    depth: int
    chroma_samples: int

    @staticmethod
    def open(path: Path) -> "Y4m":
        with path.open("rb") as file:
            magic, *words = file.readline(1024).decode("latin-1").split() or [""]
        tags = {word[0]: word[1:] for word in words}
        layout = re.fullmatch(r"(420|422|444|mono)(?:p?(\d+)|jpeg|mpeg2|paldv)?", tags.get("C", "420"))
        if magic != "YUV4MPEG2" or not layout or not all(tags.get(tag, "").isdecimal() for tag in "WH"):
            raise ComparisonError(f"{path}: not a Y4M file of a known layout")
        width, height = int(tags["W"]), int(tags["H"])
        half_width, half_height = (width + 1) // 2, (height + 1) // 2
        plane = {
            "420": half_width * half_height,
            "422": half_width * height,
            "444": width * height,
            "mono": 0,
        }
        return Y4m(path, width, height, int(layout[2] or 8), 2 * plane[layout[1]])

    def describe(self) -> str:
        return f"{self.width}x{self.height} {self.depth}-bit"

    def luma_planes(self) -> Iterator[bytes]:
        sample_bytes = 2 if self.depth > 8 else 1
        size = self.width * self.height * sample_bytes
        with self.path.open("rb") as file:
            file.readline()
            while marker := file.readline(1024):
                plane = file.read(size)
                if not marker.startswith(b"FRAME") or len(plane) < size:
                    raise ComparisonError(f"{self.path}: truncated or damaged")
                file.seek(self.chroma_samples * sample_bytes, os.SEEK_CUR)
                yield plane


@dataclass(frozen=True)
class Work:
    """A model's version name, or a metric's name."""

    name: str
    is_model: bool

    @property
    def series(self) -> str:
        return "vmaf" if self.is_model else SERIES.get(self.name, self.name)

    @property
    def for_isobit(self) -> Command:
        return ["--model" if self.is_model else "--metric", self.name]

    @property
    def for_vmaf(self) -> Command:
        if self.is_model:
            return ["--model", f"version={self.name}"]
        return ["--no_prediction", "--feature", self.name]


@dataclass(frozen=True)
class Comparison:
    work: Work
    reference: Y4m
    distorted: Y4m
    isobit: Path
    runs: int
    scratch: Path

    def isobit_command(self, verb: str, *options: str | float) -> Command:
        clips = self.reference.path, self.distorted.path
        return [self.isobit, verb, *clips, *self.work.for_isobit, "--json", "-", *options]

    def vmaf_process(self, vmaf: Path, threads: int) -> Measurement:
        log = self.scratch / "vmaf.json"
        log.unlink(missing_ok=True)
        clips: Command = ["--reference", self.reference.path, "--distorted", self.distorted.path]
        options: Command = [*self.work.for_vmaf, "--threads", threads, "--quiet", "--json"]
        done = run([vmaf, *clips, *options, "--output", log])
        report = json.loads(log.read_text())
        frames = len(report["frames"])
        return Measurement(
            frames / done.seconds, frames, report["pooled_metrics"][self.work.series]["mean"], done.peak_mb
        )

    def isobit_process(self, threads: int) -> Measurement:
        done = run(self.isobit_command("score", "--fabric", "cpu", "--threads", threads))
        result = json.loads(done.output)["results"][0]
        frames = result["frames"]
        return Measurement(
            frames / done.seconds, frames, result["pooled"][self.work.series]["mean"], done.peak_mb
        )

    def on_cpu(self, vmaf: Path, thread_counts: list[int]) -> Iterator[Row]:
        # Whichever program ran first would otherwise pay for filling the page cache.
        for clip in self.reference, self.distorted:
            with clip.path.open("rb") as file:
                while file.read(1 << 20):
                    pass
        for threads in thread_counts:
            setting = f"CPU, {threads} thread{'s' if threads > 1 else ''}"
            methods = {"tool": partial(self.vmaf_process, vmaf, threads)}
            yield contest(setting, methods, partial(self.isobit_process, threads), self.runs)

    def on_gpu(
        self, library: Path, driver: Path, places: list[str], seconds: float, counter: power.Counter | None
    ) -> Iterator[Row]:
        def measure(command: Command, stdin: Path = Path(os.devnull)) -> Measurement:
            if not counter:
                return steady_rate(command, stdin)
            rate, watts = power.watch(counter, partial(steady_rate, command, stdin), seconds)
            return replace(rate, millijoules=1000 * watts / rate.fps)

        luma = self.scratch / "luma"
        with luma.open("wb") as file:
            pairs = zip(self.reference.luma_planes(), self.distorted.luma_planes(), strict=False)
            for pair in islice(pairs, PRELOADED_PAIRS):
                file.writelines(pair)
        shape = self.reference.width, self.reference.height, self.reference.depth
        for place in places:
            methods = {
                method: partial(measure, [driver, library, method, self.work.name, *shape, seconds], luma)
                for method in METHODS[place]
            }
            bench = self.isobit_command(
                "bench", "--fabric", "cuda", "--frames-on", place, "--seconds", seconds
            )
            yield contest(f"CUDA, {place} frames", methods, partial(measure, bench), self.runs)


def steady_rate(command: Command, stdin: Path) -> Measurement:
    """Run `isobit bench` or the driver, whose reports agree in what is read here."""
    output = run(command, stdin).output
    # libvmaf prints a failed CUDA call on standard output, and may carry on.
    if not output.startswith("{"):
        raise ComparisonError(f"{command[0]}: {output.splitlines()[0] if output else 'no report'}")
    report = json.loads(output)
    return Measurement(report["fps"], report["first_pass"]["frames"], report["first_pass"]["mean"])


def find_library(path: Path) -> Path:
    found = [path] if path.is_file() else sorted(path.glob("**/libvmaf.so"))
    if not found:
        raise ComparisonError(f"{path}: no libvmaf.so here")
    return found[0].resolve()


def compile_driver(folder: Path) -> Path:
    driver = folder / "libvmaf_cuda"
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    run([*compiler, "-std=c++20", "-O2", HERE / "libvmaf_cuda.cpp", "-o", driver, "-ldl"])
    return driver


def table(rows: list[Row]) -> str:
    """A Markdown table."""
    pairs = [f"{side} {unit}" for unit in ("mean", "MB", "mJ") for side in ("libvmaf", "isobit")]
    cells = [["Setting", "libvmaf fps", "isobit fps", "Ratio", *pairs]]
    for row in rows:
        sides = row.libvmaf, row.isobit
        cells.append(
            [
                row.setting,
                *(f"{side.fps:,.1f}" for side in sides),
                f"{row.ratio:.2f}x",
                *(f"{side.mean:.6f}" for side in sides),
                *("" if side.peak_mb is None else f"{side.peak_mb:,.0f}" for side in sides),
                *("" if side.millijoules is None else f"{side.millijoules:,.1f}" for side in sides),
            ]
        )
    filled = [column for column in zip(*cells, strict=True) if any(column[1:])]
    cells = [list(line) for line in zip(*filled, strict=True)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    cells.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    lines = ([name.ljust(first), *map(str.rjust, rest, widths)] for name, *rest in cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("reference", type=Path)
    parser.add_argument("distorted", type=Path)
    parser.add_argument("--isobit", type=Path, default=HERE.parent / "build/bin/isobit", metavar="PATH")
    parser.add_argument("--runs", type=int, default=3, help="of each program in each setting (3)")
    parser.add_argument("--json", type=Path, metavar="PATH", help="also write the figures here")
    parser.add_argument("--model", default="vmaf_v0.6.1", help="a version name (vmaf_v0.6.1)")
    cpu = parser.add_argument_group("CPU")
    cpu.add_argument("--metric", help="time this metric in place of a model")
    cpu.add_argument("--vmaf", type=Path, metavar="PATH", help="libvmaf's command-line tool")
    cores = len(os.sched_getaffinity(0))
    cpu.add_argument("--threads", type=int, nargs="+", default=sorted({1, cores}), metavar="N")
    gpu = parser.add_argument_group("GPU")
    gpu.add_argument("--libvmaf-cuda", type=Path, metavar="PATH", help="libvmaf.so, or a folder above it")
    gpu.add_argument(
        "--driver", type=Path, metavar="PATH", help="a built libvmaf_cuda.cpp; else $CXX builds it"
    )
    gpu.add_argument("--frames-on", nargs="+", choices=METHODS, default=list(METHODS))
    gpu.add_argument("--seconds", type=float, default=2, help="of each run (2)")
    gpu.add_argument("--energy", action="store_true", help="read the first GPU's energy counter too")
    args = parser.parse_args()
    if not args.vmaf and not args.libvmaf_cuda:
        parser.error("give --vmaf, --libvmaf-cuda or both")
    if args.metric and args.libvmaf_cuda:
        parser.error("--metric is for the CPU alone")
    if min(args.runs, args.seconds, *args.threads) <= 0:
        parser.error("--runs, --seconds and --threads must be positive")
    if args.energy:
        args.seconds = max(args.seconds, power.LEAST_SECONDS)
    return args


def compare(args: argparse.Namespace, scratch: Path) -> None:
    reference, distorted = Y4m.open(args.reference), Y4m.open(args.distorted)
    if reference.describe() != distorted.describe():
        raise ComparisonError(f"{distorted.path} is {distorted.describe()}, not {reference.describe()}")
    work = Work(args.metric or args.model, is_model=not args.metric)
    comparison = Comparison(work, reference, distorted, args.isobit, args.runs, scratch)
    rows: list[Row] = []
    try:
        if args.vmaf:
            rows.extend(comparison.on_cpu(args.vmaf, args.threads))
        if args.libvmaf_cuda:
            library = find_library(args.libvmaf_cuda)
            driver = args.driver or compile_driver(scratch)
            counter = power.nvml_counter() if args.energy else None
            rows.extend(comparison.on_gpu(library, driver, args.frames_on, args.seconds, counter))
    finally:
        # A late failure should not cost the settings that finished.
        if rows:
            print(f"{work.name}, {reference.describe()}, median of {args.runs}\n\n{table(rows)}")
    if args.json:
        shape = {"width": reference.width, "height": reference.height, "bit_depth": reference.depth}
        figures = [{**asdict(row), "ratio": row.ratio} for row in rows]
        report = {
            "model" if work.is_model else "metric": work.name,
            **shape,
            "runs": args.runs,
            "rows": figures,
        }
        args.json.write_text(json.dumps(report, indent=2) + "\n")


def main() -> int:
    args = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="isobit-compare-") as scratch:
            compare(args, Path(scratch))
    except (ComparisonError, OSError) as error:
        print(f"compare.py: {error}", file=sys.stderr)
        return 1
    except (LookupError, json.JSONDecodeError) as error:
        print(f"compare.py: a program's report is not as expected: {error!r}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
