#!/usr/bin/env python3
"""Time every feature through the command, C and Python, on small and large input, beside a peer or a floor.

    features.py film.mp4 --vmaf PATH/TO/vmaf [--only PATTERN] [--runs N]

It needs the build folder of `make test`. The command and C are whole processes, and Python is the call alone.
Each figure is the least of its runs, in seconds. The ratio is the slowest interface's time over the other's.

A peer does the same job, so a ratio of 0.5 means twice its speed. A floor is what the job cannot beat:
`isobit bench` on frames in memory, FFmpeg's decoding or one plain encode, or a plainer job.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from compare import HERE, Command, ComparisonError, run
from jobs import FFMPEG, Feature, Job, features, make_files
from whole_job import peer_seconds

SIZES = {"small": (640, 360, 24), "large": (1920, 1080, 60)}
LABELS = {
    "libvmaf": "peer: libvmaf",
    "piped": "peer: FFmpeg and libvmaf",
    "ffmpeg": "peer: FFmpeg",
    "kernels": "floor: kernels",
    "codec": "floor: FFmpeg's codec",
    "plain": "floor: plainer job",
}
IN_PYTHON = """
import json, sys, time, isobit
verb, paths, options, arguments = json.loads(sys.argv[1])
outputs = [options.pop(form) for form in ("json", "csv", "html") if form in options]
more = [options.pop("output"), arguments] if arguments else []
keywords = {name.replace("-", "_"): value for name, value in options.items()}
start = time.perf_counter()
made = getattr(isobit, verb)(*paths, *more, **keywords)
for path in outputs:
    made.write(path)
print(time.perf_counter() - start)
"""


class Bench:
    def __init__(self, build: Path, vmaf: Path, runs: int) -> None:
        self.build, self.vmaf, self.runs = build, vmaf, runs
        self.isobit = build / "bin/isobit"

    def least(self, seconds: Callable[[], float]) -> float:
        times = []
        for _ in range(self.runs):
            shutil.rmtree("out", ignore_errors=True)
            for path in Path().glob("out.*"):
                path.unlink()
            times.append(seconds())
        return min(times)

    def time(self, command: Command) -> float:
        return self.least(lambda: run(command).seconds)

    @staticmethod
    def words(job: Job) -> list[str]:
        options = [f"--{name}={value}" for name, value in job.options.items()]
        return [*job.paths, *options, *(["--", *job.arguments] if job.arguments else [])]

    def command(self, job: Job) -> Command:
        return [self.isobit, job.verb, *(["-o"] if job.verb == "pack" else []), *self.words(job)]

    def interfaces(self, job: Job) -> list[float]:
        python: Command = [self.build / "python-env/bin/python", "-c", IN_PYTHON]
        described = json.dumps([job.verb, job.paths, job.options, job.arguments])
        return [
            self.time(self.command(job)),
            self.time([self.build / "bin/bench_call", job.verb, *self.words(job)]),
            self.least(lambda: float(run([*python, described]).output)),
        ]

    def kernels(self, job: Job, width: int, height: int, frames: int) -> float:
        asked = [f"--{name}={job.options[name]}" for name in ("metric", "model") if name in job.options]
        made = ["--transfer=pq", "--bit-depth=10", f"--size={width}x{height}"]
        inputs = made if "reference-transfer" in job.options else job.paths
        done = run([self.isobit, "bench", *inputs, *asked, "--seconds=0.5", "--json=-"])
        return frames / float(json.loads(done.output)["fps"])

    def other(self, feature: Feature, size: tuple[int, int, int]) -> float:
        job, other = feature.job, feature.other
        if isinstance(other, Job):
            return self.time(self.command(other))
        if feature.kind == "kernels":
            return self.kernels(job, *size)
        if feature.kind == "piped":
            reference, *encodes = map(Path, job.paths)
            report = json.loads(run([*self.command(job), "--frames=0:1", "--json=-"]).output)
            return self.least(
                lambda: sum(peer_seconds(self.vmaf, reference, one, report, size[2]) for one in encodes)
            )
        libvmaf: Command = [self.vmaf, "--quiet", "--threads", len(os.sched_getaffinity(0))]
        return self.time([*(libvmaf if feature.kind == "libvmaf" else FFMPEG), *other])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("footage", type=Path, help="a video of at least 320x180 and 60 frames")
    parser.add_argument("--vmaf", type=Path, required=True, help="libvmaf's program")

    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression for the names")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--runs", type=int, default=1)
    args = parser.parse_args()
    bench = Bench(args.build.resolve(), args.vmaf.resolve(), args.runs)
    footage = args.footage.resolve()
    os.environ["PYTHONPATH"] = str(bench.build / "python")
    print("| Feature | Input | Command | C | Python | Beside | Its time | Ratio |\n" + "|---" * 8 + "|")
    for label in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            make_files(footage, bench.isobit, *SIZES[label])
            for feature in features():
                if not re.search(args.only, feature.name):
                    continue
                ours, other = bench.interfaces(feature.job), bench.other(feature, SIZES[label])
                cells = [feature.name, label, *(f"{one:.3f}" for one in ours), LABELS[feature.kind]]
                print(f"| {' | '.join(cells)} | {other:.3f} | {max(ours) / other:.2f} |", flush=True)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ComparisonError, OSError) as error:
        sys.exit(f"features.py: {error}")
