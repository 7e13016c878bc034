#!/usr/bin/env python3
"""Checks --fabric auto against the fixed fabrics, on a machine with a GPU. Run `isobit calibrate` first.

For each size and length, whole processes are timed, and auto must take at most 1.1 times the best fixed
fabric's time plus 20 ms, with equal results. Then a table whose times and energies disagree must give two
plans, and frames of 576x324 on the device must score at 50,000 a second. Exits with 1 on a miss.

Clips are the source's luma, tiled. A long one is a sparse file, whose frames past --stored-mb are black. It
must fit in memory, so give longer ones to --pair, compressed.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Size = tuple[int, int]
DISTINCT_FRAMES = 8


@dataclass
class Run:
    seconds: float
    report: Any  # None if it was stopped.


def run(command: list[str], limit: float | None = None) -> Run:
    start = time.perf_counter()
    try:
        done = subprocess.run([*command, "--json", "-"], capture_output=True, timeout=limit, check=False)
    except subprocess.TimeoutExpired:
        return Run(time.perf_counter() - start, None)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)}: {done.stderr.decode().strip()}")
    return Run(time.perf_counter() - start, json.loads(done.stdout))


def parse_size(text: str) -> Size:
    width, height = text.split("x")
    return int(width), int(height)


def read_luma(path: Path) -> list[list[bytes]]:
    """The rows of the first frames of an 8-bit 4:2:0 Y4M file."""
    with path.open("rb") as file:
        tags = {word[:1]: word[1:] for word in file.readline().split()}
        width, height = int(tags[b"W"]), int(tags[b"H"])
        frames: list[list[bytes]] = []
        while len(frames) < DISTINCT_FRAMES and file.readline().startswith(b"FRAME"):
            frames.append([file.read(width) for _ in range(height)])
            file.read(2 * ((width + 1) // 2) * ((height + 1) // 2))
    return frames


def write_clips(folder: Path, source: list[list[bytes]], size: Size, frames: int, stored: int) -> list[str]:
    """A raw reference, and an encode with fewer levels."""
    width, height = size
    tiled = [
        b"".join(
            ([(row * (width // len(row) + 1))[:width] for row in rows] * (height // len(rows) + 1))[:height]
        )
        + b"\x80" * (width * height // 2)
        for rows in source
    ]
    coarse = bytes(level & 0xF8 for level in range(256))
    paths = [folder / "reference.yuv", folder / "encode.yuv"]
    for path, pictures in zip(paths, (tiled, [picture.translate(coarse) for picture in tiled]), strict=True):
        with path.open("wb") as file:
            for frame in range(min(frames, max(stored // len(tiled[0]), 1))):
                file.write(pictures[frame % len(pictures)])
            file.truncate(frames * len(tiled[0]))
        # The first to read a hole fills the page cache, which would count against the first fabric timed.
        with path.open("rb", buffering=0) as holes:
            block = bytearray(16 << 20)
            while holes.readinto(block):
                pass
    return [*map(str, paths), "--width", str(width), "--height", str(height)]


def results_of(report: Any) -> Any:
    return report["root"] if "root" in report else report["results"][0]["digest"]


def compare(
    name: str, command: Callable[[], list[str]], fabrics: list[str], tries: int, patience: float
) -> bool:
    """Prints a row. A fixed fabric is stopped once it has lost by far. One must finish, for its result."""
    best: dict[str, Run] = {}

    def attempt(fabric: str) -> None:
        limit = None if fabric == "auto" else max(1.5 * best["auto"].seconds, patience)
        new = run([*command(), "--fabric", fabric, *(["--explain"] if fabric == "auto" else [])], limit)
        old = best.get(fabric)
        if old is None or old.report is None or (new.report is not None and new.seconds < old.seconds):
            best[fabric] = new

    for _ in range(tries):
        for fabric in ["auto", *fabrics]:
            attempt(fabric)
        finished = [best[fabric] for fabric in fabrics if best[fabric].report is not None]
        quick = all(best["auto"].seconds <= 1.1 * other.seconds + 0.02 for other in finished)
        if quick and finished:
            break
    auto = best["auto"]
    equal = all(results_of(other.report) == results_of(auto.report) for other in finished)
    used = sorted({part for ran in auto.report["run"]["steps"].values() for part in ran.split("+")} - {"cpu"})
    totals = [plan["total"]["seconds"] for plan in auto.report["run"]["plans"] if plan["total"]]
    predicted = f"{sum(totals):.3f}" if totals else "-"
    fixed = " ".join(f"{f} {'' if best[f].report else '>'}{best[f].seconds:.3f}" for f in fabrics)
    verdict = "UNEQUAL" if not equal else "SLOW" if not quick else "ok" if finished else "NOT COMPARED"
    where = "+".join(used) or "cpu"
    print(f"{name:<24} auto {auto.seconds:.3f} on {where} (plan {predicted})  {fixed}  {verdict}", flush=True)
    return quick and equal and bool(finished)


def check_two_plans(score: list[str], folder: Path, gpu: str) -> bool:
    def costs(seconds: float, joules: float) -> Any:
        return {"any": {"seconds": {"per_unit": seconds}, "joules": {"per_unit": joules}}}

    quick, thrifty = costs(1e-12, 1e-6), costs(1e-6, 1e-12)
    fabrics = {
        "cpu": {"steps": {"psnr": quick, "motion": thrifty}},
        gpu: {"steps": {"psnr": thrifty, "motion": quick}},
    }
    table = folder / "costs.json"
    table.write_text(json.dumps({"format": 1, "fabrics": fabrics}))
    command = [*score, "--metric", "psnr", "--metric", "motion", "--costs", str(table), "--optimize"]
    reports = [run([*command, goal]).report for goal in ("time", "energy")]
    plans = [{step: report["run"]["steps"][step] for step in ("psnr", "motion")} for report in reports]
    passed = plans[0] != plans[1] and results_of(reports[0]) == results_of(reports[1])
    print(f"two plans: time {plans[0]}, energy {plans[1]}  {'ok' if passed else 'MISSED'}", flush=True)
    return bool(passed)


def check_small_frames(isobit: str, gpu: str, work: list[str]) -> bool:
    bench = [isobit, "bench", "--size", "576x324", "--frames-on", "device", "--seconds", "0.6"]
    fps = float(run([*bench, "--fabric", gpu, *work]).report["fps"])
    print(f"576x324 on the device: {fps:.0f} fps  {'ok' if fps >= 50_000 else 'MISSED'}", flush=True)
    return fps >= 50_000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", type=Path, help="an 8-bit 4:2:0 Y4M file")
    parser.add_argument("--isobit", default="build/bin/isobit")
    parser.add_argument("--gpu", default="cuda:0")
    parser.add_argument(
        "--score",
        nargs="*",
        metavar="WxH:N,N",
        default=[
            "320x180:10,1000,4000,7000,10000",
            "1920x1080:10,100,200,300,1000",
            "3840x2160:10,50,100,1000",
        ],
        help="sizes, each with its lengths",
    )
    parser.add_argument(
        "--pack", nargs="*", metavar="WxH:N,N", default=["320x180:10,10000", "1920x1080:10,1000"]
    )
    parser.add_argument(
        "--ladder",
        nargs="+",
        action="append",
        default=[],
        metavar="FILE",
        help="a source and any floors, to pack too; --pack has no floors",
    )
    parser.add_argument(
        "--pair",
        nargs=2,
        action="append",
        default=[],
        metavar="FILE",
        help="a reference and an encode to score too",
    )
    parser.add_argument("--work", default="--model v0", help="what to score, as isobit's flags")
    parser.add_argument("--tries", type=int, default=2, help="a cell that is slow is timed again")
    parser.add_argument("--patience", type=float, default=4, help="seconds, before which no loser is stopped")
    parser.add_argument("--budget", type=float, default=600, help="seconds, after which no cell starts")
    parser.add_argument("--stored-mb", type=int, default=2048, help="of each clip")
    parser.add_argument("--folder", type=Path, help="for the clips, such as /dev/shm")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    end = time.monotonic() + options.budget
    source, work, stored = read_luma(options.source), options.work.split(), options.stored_mb << 20
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)

        def pack(*arguments: str) -> Callable[[], list[str]]:
            def command() -> list[str]:
                shutil.rmtree(folder / "package", ignore_errors=True)
                return [options.isobit, "pack", "-o", str(folder / "package"), "--source", *arguments]

            return command

        def cell(name: str, command: Callable[[], list[str]]) -> bool:
            if time.monotonic() < end:
                return compare(name, command, ["cpu", options.gpu], options.tries, options.patience)
            print(f"{name:<24} SKIPPED: out of time")
            return False

        small = write_clips(folder, source, (64, 48), 4, stored)
        passed = [
            check_two_plans([options.isobit, "score", *small], folder, options.gpu),
            check_small_frames(options.isobit, options.gpu, work),
        ]
        run([options.isobit, "score", *small, *work, "--fabric", options.gpu])  # It leaves the verdicts.
        for kind, grid in (("score", options.score), ("pack", options.pack)):
            for size, lengths in (item.split(":") for item in grid):
                counts = sorted(map(int, lengths.split(",")), reverse=True)
                frames = counts[0] if time.monotonic() < end else 1
                clips = write_clips(folder, source, parse_size(size), frames, stored)
                frame_bytes = Path(clips[0]).stat().st_size // frames
                for count in counts:
                    for path in clips[:2]:
                        with Path(path).open("r+b") as file:
                            file.truncate(count * frame_bytes)
                    score = [options.isobit, "score", *clips, *work]
                    command = score.copy if kind == "score" else pack(clips[0], *clips[2:])
                    passed.append(cell(f"{kind} {size} x {count}", command))
        for reference, encode in options.pair:
            score = [options.isobit, "score", reference, encode, *work]
            passed.append(cell(f"score {Path(encode).name}", score.copy))
        for master, *rungs in options.ladder:
            floors = [word for rung in rungs for word in ("--floor", rung)]
            command = pack(master, *floors, *(work if rungs else []))
            passed.append(cell(f"pack {Path(master).name} + {len(rungs)}", command))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
