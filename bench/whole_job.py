#!/usr/bin/env python3
"""Time a whole `isobit score` beside FFmpeg piped into a libvmaf of your own, on the same files.

    whole_job.py master.mov 1080p.mp4 720p.mp4 --vmaf PATH/TO/vmaf [--model v1]

isobit runs with its default options. For each encode in turn, two FFmpeg processes decode it and the
reference, convert both to 4:2:0 at the size that isobit scores, and feed libvmaf, which has every core.
For an HDR model, FFmpeg converts PQ to ICtCp with zimg, at the 12 bits that libvmaf reads from Y4M.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from compare import HERE, Command, ComparisonError, run

TO_ICTCP = "zscale=min=2020_ncl:tin=smpte2084:pin=2020:rin=limited:m=ictcp:t=smpte2084:p=2020:r=limited"
LIKE_HDR = "vmaf_v1.0.16_3d0h"  # It has the features of the HDR models, which older libvmafs lack.


def peer_seconds(vmaf: Path, source: Path, encode: Path, report: dict[str, Any], frames: int) -> float:
    reference, model = report["reference"], report["models"][0]["name"]
    deep = reference["pixel_format"].endswith("le") or model.startswith("vmaf_v1")
    conversion = f"scale={reference['width']}:{reference['height']},format=yuv420p{'10le' if deep else ''}"
    if model.startswith("hdr_"):
        conversion, model = (
            f"{TO_ICTCP}:w=-2:h={2160 if model.endswith('2160') else 1080},format=yuv420p12le",
            LIKE_HDR,
        )
    output = ["-an", "-frames:v", str(frames), "-vf", conversion, "-strict", "-1", "-f", "yuv4mpegpipe", "-y"]
    with tempfile.TemporaryDirectory(prefix="isobit-whole-job-") as scratch:
        pipes = [Path(scratch, name) for name in ("reference.y4m", "distorted.y4m")]
        decoders = []
        for path, pipe in zip((source, encode), pipes, strict=True):
            os.mkfifo(pipe)
            decoders.append(
                subprocess.Popen(["ffmpeg", "-nostdin", "-v", "error", "-i", path, *output, pipe])
            )
        inputs: Command = ["--reference", pipes[0], "--distorted", pipes[1], "--model", f"version={model}"]
        try:
            return run([vmaf, *inputs, "--threads", len(os.sched_getaffinity(0)), "--quiet"]).seconds
        finally:
            for decoder in decoders:
                decoder.kill()
                decoder.wait()


def compare(args: argparse.Namespace) -> None:
    model = ["--model", args.model] if args.model else []
    done = run([args.isobit, "score", args.reference, *args.encodes, *model, "--json", "-"])
    report = json.loads(done.output)
    frames = report["results"][0]["frames"]
    fewer = min(frames, args.peer_frames or frames)
    ours, theirs = (
        frames / done.seconds,
        fewer / sum(peer_seconds(args.vmaf, args.reference, e, report, fewer) for e in args.encodes),
    )
    print(f"FFmpeg and libvmaf {theirs:,.1f} fps, isobit {ours:,.1f} fps, {ours / theirs:.1f}x")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("reference", type=Path)
    parser.add_argument("encodes", type=Path, nargs="+")
    parser.add_argument(
        "--vmaf", type=Path, required=True, metavar="PATH", help="libvmaf's command-line tool"
    )
    parser.add_argument("--isobit", type=Path, default=HERE.parent / "build/bin/isobit", metavar="PATH")
    parser.add_argument("--model", help="as isobit's")
    parser.add_argument("--peer-frames", type=int, metavar="N", help="give libvmaf only the first N frames")
    try:
        compare(parser.parse_args())
    except (ComparisonError, OSError) as error:
        print(f"whole_job.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
