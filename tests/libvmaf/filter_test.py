"""libvmaf.so.3 gives the scores of `isobit score`, both to FFmpeg and to a program that makes its calls."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

from program import ProgramTest, has_nvidia_gpu
from vmaf_test import model

LIBRARY = Path(os.environ["LIBVMAF"])
HEADERS = Path(__file__).resolve().parents[2] / "src/libvmaf/include/libvmaf"
OVERLOAD = "vif.vif_enhn_gain_limit=1"


class LibraryTest(ProgramTest):
    def make_clips(self, width, height, depth):
        """As Y4M, and as raw video."""
        self.write("model.json", json.dumps(model()).encode())
        samples = width * height + 2 * ((width + 1) // 2) * ((height + 1) // 2)
        header = f"YUV4MPEG2 W{width} H{height} F25:1 C420{'' if depth == 8 else f'p{depth}'}\n".encode()
        for name, noise in (("ref", 0), ("dis", 30)):
            seeded = random.Random(noise)
            frames = [
                b"".join(
                    ((i * 7 + t * t) % 200 + seeded.randint(0, noise) << depth - 8).to_bytes(
                        (depth + 7) // 8, "little"
                    )
                    for i in range(samples)
                )
                for t in range(14)
            ]
            self.write(f"{name}.yuv", b"".join(frames))
            self.write(f"{name}.y4m", header + b"".join(b"FRAME\n" + frame for frame in frames))

    def launch(self, *command, **variables):
        variables = {**os.environ, "LD_LIBRARY_PATH": str(LIBRARY.parent), **variables}
        if os.environ.get("LD_LIBRARY_PATH"):
            variables["LD_LIBRARY_PATH"] += ":" + os.environ["LD_LIBRARY_PATH"]
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=variables,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode == 77 and not has_nvidia_gpu():
            self.skipTest("there is no CUDA device")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def assert_log_has_the_scores(self, subsample):
        """Returns the mean."""
        flags = ["--model", f"model.json:{OVERLOAD}", "--metric", "psnr", "--subsample", str(subsample)]
        report = self.isobit("score", "ref.y4m", "dis.y4m", *flags, "--fabric", "cpu", "--json", "-")
        result = json.loads(report.stdout)["results"][0]
        log = json.loads((self.folder / "log.json").read_text())
        self.assertIn("+isobit", log["version"])
        self.assertEqual([frame["frameNum"] for frame in log["frames"]], result["per_frame"].pop("frame"))
        for name, values in result["per_frame"].items():
            logged = [frame["metrics"][name] for frame in log["frames"]]
            self.assertEqual([round(x, 6) for x in logged], [round(x, 6) for x in values], name)
        return result["pooled"]["vmaf"]["mean"]


class FilterTest(LibraryTest):
    def check(self, memory, fabric):
        for width, height, depth, subsample in ((48, 32, 8, 1), (35, 33, 10, 3)):
            self.make_clips(width, height, depth)
            arguments = [
                memory,
                "ref.yuv",
                "dis.yuv",
                width,
                height,
                depth,
                subsample,
                "model.json",
                "log.json",
            ]
            done = self.launch(os.environ["FILTER"], *arguments, ISOBIT_FABRIC=fabric)
            self.assertNotIn("CPU", done.stderr)
            self.assertEqual(float(done.stdout), self.assert_log_has_the_scores(subsample))

    def test_on_the_best_fabric(self):
        self.check("host", "auto")

    def test_pinned_pictures(self):
        self.check("host", "emulator")

    def test_device_pictures_on_the_emulator(self):
        self.check("cuda", "emulator")

    def test_device_pictures_on_cuda(self):
        self.check("cuda", "cuda")

    def test_the_library_exports_what_its_headers_declare(self):
        headers = "".join(header.read_text() for header in HEADERS.glob("*.h"))
        symbols = self.launch("nm", "--dynamic", "--defined-only", LIBRARY).stdout.splitlines()
        declared = re.findall(r"^\w[\w *]+ (vmaf_\w+)\(", headers, re.MULTILINE)
        self.assertCountEqual([line.split()[-1] for line in symbols], declared)


class FfmpegTest(LibraryTest):
    def test_the_filter_gives_the_scores_of_score(self):
        # Above 8 bits, FFmpeg 5.1 copies only half of each row into the pictures.
        old = "version 5.1" in self.launch(os.environ["FFMPEG"], "-version").stdout
        for fabric, width, height, depth, subsample in (
            ("auto", 64, 48, 8, 1),
            ("emulator", 35, 33, 8 if old else 10, 3),
        ):
            self.make_clips(width, height, depth)
            graph = f"libvmaf=model='path=model.json\\:{OVERLOAD}':feature=name=psnr:n_subsample={subsample}"
            graph += ":log_fmt=json:log_path=log.json"
            arguments = ["-nostdin", "-i", "dis.y4m", "-i", "ref.y4m", "-lavfi", graph, "-f", "null", "-"]
            done = self.launch(os.environ["FFMPEG"], *arguments, ISOBIT_FABRIC=fabric)
            self.assertIn(f"VMAF score: {self.assert_log_has_the_scores(subsample):f}", done.stderr)
