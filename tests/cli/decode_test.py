"""Where and how compressed inputs are decoded changes nothing outside `run`."""

import json
import os
from unittest import mock

from clips import ClipTest
from program import FEATURES, has_nvidia_gpu

X264 = "-c:v libx264 -preset veryfast -g 25"


class Decode(ClipTest):
    def pair(self, codec=X264, size="64x48"):
        source = f"-f lavfi -i testsrc2=s={size}:r=25:d=4"
        return [self.ffmpeg(f"{source} {codec} -crf {crf}", f"{crf}.mp4") for crf in (20, 35)]

    def test_several_decoders_give_the_report_of_one(self):
        arguments = (*self.pair(), "--fabric", "cpu", "--decode", "cpu")
        one = self.score(*arguments)
        with mock.patch.dict(os.environ, ISOBIT_DECODERS="3"):
            several = self.score(*arguments)
        run = several["run"]
        self.assertEqual((run["steps"]["decode"], run["fallbacks"], run["host_copies"]), ("cpu", [], 0))
        self.assertEqual({**several, "run": 0}, {**one, "run": 0})

    def test_without_the_builds_ffmpeg_the_error_says_what_to_do(self):
        pair = self.pair()
        for major in range(57, 70):
            self.write(f"libavutil.so.{major}", b"")
        with mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(self.folder)):
            self.assert_refused(1, ["libavutil.so", "built for FFmpeg", "install"], "score", *pair, *FEATURES)
            self.score("ref.y4m", "dis.y4m", "--fabric", "cpu")

    def test_gpu_without_a_decoder_is_an_error(self):
        arguments = ("score", *self.pair(), "--metric", "psnr", "--decode", "gpu", "--fabric")
        self.assert_refused(1, ["--decode gpu", "on the CPU"], *arguments, "cpu")
        self.assert_refused(1, ["--decode gpu", "no usable video decoder"], *arguments, "emulator")

    def test_a_real_decoder_gives_the_report_of_the_cpu(self):
        on_gpu = ("--metric", "psnr", "--decode", "gpu", "--json", "-")
        if not has_nvidia_gpu() and self.isobit("score", "ref.y4m", "dis.y4m", *on_gpu).returncode != 0:
            self.skipTest("needs a GPU with a video decoder")
        x265 = "-pix_fmt yuv420p10le -c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=25"
        for codec in (X264, x265):
            pair = self.pair(codec, "320x180")
            gpu = json.loads(self.isobit("score", *pair, *on_gpu).stdout)
            cpu = json.loads(
                self.isobit("score", *pair, *on_gpu[:2], "--fabric", "cpu", "--json", "-").stdout
            )
            self.assertEqual((gpu["run"]["fallbacks"], gpu["run"]["host_copies"]), ([], 0))
            self.assertRegex(gpu["run"]["steps"]["decode"], r"^(nvdec|vaapi):\d+$")
            self.assertEqual({**gpu, "run": 0}, {**cpu, "run": 0})
