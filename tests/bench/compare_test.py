"""Runs bench/compare.py with a stand-in for libvmaf. Usage: compare_test.py ISOBIT"""

import json
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMPARE = Path(__file__).resolve().parents[2] / "bench/compare.py"
WIDTH, HEIGHT, FRAMES = 65, 48, 3
LUMA, CHROMA = WIDTH * HEIGHT, 2 * 33 * 24

# Notes its thread count, holds 100 MB, and writes the part of libvmaf's log that is read.
VMAF = """
def option(name):
    return sys.argv[sys.argv.index(name) + 1]

assert option("--model") == "version=vmaf_v0.6.1"
with open("calls", "a") as calls:
    print(option("--threads"), file=calls)
ballast = b"x" * 100_000_000
with open(option("--output"), "w") as log:
    json.dump({"frames": [{}] * FRAMES, "pooled_metrics": {"vmaf": {"mean": 42.5}}}, log)
"""

# Stands for both the driver and `isobit bench`, and keeps what the driver is fed.
STEADY = """
if sys.argv[1] != "bench":
    open("luma", "wb").write(sys.stdin.buffer.read())
fps = {"pageable": 100, "staged": 200}.get(sys.argv[2], 1000)
print(json.dumps({"fps": fps, "first_pass": {"frames": FRAMES, "mean": 50}}))
"""

# Notes what it is fed.
PIPED = """
fed = [open(sys.argv[sys.argv.index(name) + 1], "rb").read() for name in ("--reference", "--distorted")]
with open("calls", "a") as calls:
    print(*(f"{clip.split()[1].decode()}:{clip.count(b'FRAME')}" for clip in fed), file=calls)
"""


class CompareTest(unittest.TestCase):
    isobit = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        noise = random.Random(1)
        self.frames = {}
        for name in "ref", "dis":
            self.frames[name] = [noise.randbytes(LUMA + CHROMA) for _ in range(FRAMES)]
            header = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 C420jpeg\n".encode()
            (self.folder / f"{name}.y4m").write_bytes(b"FRAME\n".join([header, *self.frames[name]]))

    def tool(self, body, frames=FRAMES):
        path = self.folder / "tool"
        path.write_text(f"#!/usr/bin/env python3\nimport json, sys\nFRAMES = {frames}\n{body}")
        path.chmod(0o755)
        return path

    def run_here(self, *command):
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def compare(self, *options):
        common = "ref.y4m", "dis.y4m", "--isobit", self.isobit, "--json", "out.json"
        return self.run_here(sys.executable, COMPARE, *common, *options)

    def rows(self, done):
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads((self.folder / "out.json").read_text())["rows"]

    def assert_refused(self, done, cause):
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr.splitlines()[-1], f"^compare.py: .*{cause}")
        self.assertFalse((self.folder / "out.json").exists())

    def test_a_whole_job_pipes_each_encode_into_libvmaf(self):
        clips = "ref.y4m", "dis.y4m", "ref.y4m"
        options = "--isobit", self.isobit, "--vmaf", self.tool(PIPED), "--peer-frames", "2"
        done = self.run_here(sys.executable, COMPARE.with_name("whole_job.py"), *clips, *options)
        self.assertRegex(done.stdout, r"^FFmpeg and libvmaf [\d,.]+ fps, isobit [\d,.]+ fps, [\d.]+x$")
        self.assertEqual((self.folder / "calls").read_text().split(), [f"W{WIDTH}:2"] * 4)

    def test_reports_both_programs_at_each_thread_count(self):
        done = self.compare("--vmaf", self.tool(VMAF), "--threads", "1", "2", "--runs", "2")
        rows = self.rows(done)
        self.assertEqual((self.folder / "calls").read_text().split(), ["1", "1", "2", "2"])
        self.assertEqual([row["setting"] for row in rows], ["CPU, 1 thread", "CPU, 2 threads"])
        alone = self.run_here(self.isobit, "score", "ref.y4m", "dis.y4m", "--fabric", "cpu", "--json", "-")
        mean = json.loads(alone.stdout)["results"][0]["pooled"]["vmaf"]["mean"]
        for row in rows:
            self.assertEqual((row["libvmaf"]["mean"], row["isobit"]["mean"]), (42.5, mean))
            self.assertEqual(row["ratio"], row["isobit"]["fps"] / row["libvmaf"]["fps"])
            self.assertGreater(row["libvmaf"]["peak_mb"], 100)
            if "LSAN_OPTIONS" not in os.environ:  # A sanitizer alone takes more.
                self.assertLess(row["isobit"]["peak_mb"], 100)
            self.assertRegex(
                done.stdout, rf"{row['setting']} .* {row['ratio']:.2f}x .* 42.500000 .* {mean:.6f}"
            )

    def test_feeds_luma_to_the_driver_and_takes_its_fastest_method(self):
        tool = self.tool(STEADY)
        gpu = "--libvmaf-cuda", tool, "--driver", tool, "--frames-on", "host"
        (row,) = self.rows(self.compare(*gpu, "--isobit", tool, "--runs", "1"))
        self.assertEqual(row["libvmaf_fps_by_method"], {"pageable": 100, "staged": 200})
        self.assertEqual(row["ratio"], 5)
        pairs = zip(self.frames["ref"], self.frames["dis"], strict=True)
        luma = b"".join(frame[:LUMA] for pair in pairs for frame in pair)
        self.assertEqual((self.folder / "luma").read_bytes(), luma)

    def test_refuses_unequal_frame_counts(self):
        done = self.compare("--vmaf", self.tool(VMAF, frames=2), "--runs", "1")
        self.assert_refused(done, "libvmaf scored 2 frames and isobit 3")

    def test_passes_on_the_reason_of_a_failure(self):
        self.assert_refused(self.compare("--vmaf", self.tool("sys.exit('no model')")), "status 1: no model")

    def test_refuses_other_files(self):
        (self.folder / "dis.y4m").write_bytes(b"")
        self.assert_refused(self.compare("--vmaf", self.tool(VMAF)), "dis.y4m: not a Y4M file")


if __name__ == "__main__":
    CompareTest.isobit = Path(sys.argv.pop(1)).resolve()
    unittest.main()
