"""Each metric sees the videos in its own form, so no metric and no encode moves another's score."""

import itertools
import json
import subprocess

from clips import ClipTest
from program import PROGRAM


class Views(ClipTest):
    def still_pair(self):
        still = self.ffmpeg("-f lavfi -i testsrc=128x128,format=rgb24 -frames 1", "a.png")
        return still, self.ffmpeg("-i a.png -vf noise=alls=20,format=rgb24", "b.png")

    def test_a_metric_scores_alike_alone_and_beside_others(self):
        pair = self.still_pair()
        metrics = ["ssimulacra2", "psnr", "ssim", "ciede"]
        asked = list(itertools.chain.from_iterable(["--metric", metric] for metric in metrics))
        together = self.isobit_json(*pair, *asked)["results"][0]
        self.assert_warns(together)
        for metric in metrics:
            alone = self.isobit_json(*pair, "--metric", metric)["results"][0]["per_frame"]
            self.assertEqual(alone, {name: together["per_frame"][name] for name in alone})

    def test_cambi_follows_a_pq_tag_under_its_own_name(self):
        ramp = "-f lavfi -i nullsrc=320x240,format=yuv420p10,geq=700+X/4:512:512 -frames 1 -c:v ffv1"
        plain, tagged = self.ffmpeg(ramp, "a.mkv"), self.ffmpeg(ramp + " -color_trc smpte2084", "b.mkv")

        def cambi(clip, options=""):
            values = self.isobit_json(clip, clip, "--metric", "cambi" + options)["results"][0]["per_frame"]
            return next((name, value) for name, value in values.items() if name != "frame")

        self.assertEqual(cambi(tagged), ("cambi", cambi(plain, "=eotf=pq")[1]))
        self.assertNotEqual(cambi(tagged), cambi(plain))
        self.assertEqual(cambi(tagged, "=eotf=bt1886"), cambi(plain))

    def isobit_json(self, *arguments):
        done = subprocess.run(
            [PROGRAM, "score", *arguments, "--json", "-"], cwd=self.folder, capture_output=True, check=False
        )
        if b"not installed" in done.stderr:
            self.skipTest("the v1 models are not installed")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def ladder(self):
        source = "-f lavfi -i nullsrc=480x270,format=yuv444p10,geq=80+X/5+Y/9+N:500+Y/20:520 -frames 4"
        self.ffmpeg(source + " -pix_fmt yuv422p10 -strict -1", "master.y4m")
        shapes = ["-s 480x270", "-s 384x216 -frames 2", "-s 320x180"]
        return [self.ffmpeg(f"-i master.y4m -pix_fmt yuv420p {s}", f"{i}.y4m") for i, s in enumerate(shapes)]

    def test_v1_follows_the_advice_for_each_rung_and_a_modifier_wins(self):
        rung = self.ladder()[2]
        told = "v1:cambi.enc_width={}:cambi.enc_height={}:cambi.enc_bitdepth={}"
        advised = self.isobit_json("master.y4m", rung, "--model", "v1")["results"][0]
        self.assertIn("reference chroma resampled from 4:2:2 to 4:2:0", advised["conversions"])
        for modifiers, same in [((320, 180, 8), True), ((480, 270, 10), False)]:
            result = self.isobit_json("master.y4m", rung, "--model", told.format(*modifiers))["results"][0]
            self.assertEqual(list(result["per_frame"].values()) == list(advised["per_frame"].values()), same)
        plain = self.isobit_json("master.y4m", "master.y4m", "--model", "v1")["results"][0]
        self.assertEqual(advised["per_frame"].keys(), plain["per_frame"].keys())

    def test_each_rung_of_a_ladder_scores_as_it_does_alone_on_any_fabric(self):
        rungs = self.ladder()
        asked = ["--model", "v1", "--metric", "psnr"]
        alone = [self.isobit_json("master.y4m", rung, *asked)["results"][0]["digest"] for rung in rungs]
        for fabric in ["cpu", "emulator"]:
            results = self.isobit_json("master.y4m", *rungs, *asked, "--fabric", fabric)["results"]
            self.assertEqual([result["digest"] for result in results], alone)
