import hashlib
import json
import os
import pty
import resource
import struct
import subprocess
import threading

from program import FEATURES, ProgramTest, frames, y4m


class Scores(ProgramTest):
    def test_the_report_has_the_documented_shape_and_digest(self):
        report = self.score("ref.y4m", "dis.y4m", "--fabric", "cpu")
        self.assertEqual(report["format"], 1)
        self.assertEqual(
            report["reference"], {"path": "ref.y4m", "width": 64, "height": 48, "pixel_format": "yuv420p"}
        )
        self.assertEqual(
            report["run"]["steps"],
            dict.fromkeys(["decode", "fingerprint", "vif", "adm", "motion", "psnr"], "cpu"),
        )
        (result,) = report["results"]
        self.assertEqual(result["per_frame"]["frame"], list(range(8)))
        self.assertEqual(result["pooled"]["psnr_y"]["min"], min(result["per_frame"]["psnr_y"]))
        packed = b"".join(
            name.encode() + struct.pack(f"<xQ{len(values)}d", len(values), *values)
            for name, values in sorted(result["per_frame"].items())
        )
        self.assertEqual(result["digest"], hashlib.sha256(packed).hexdigest())

    def test_fabric_and_thread_count_change_nothing(self):
        expected = self.score("ref.y4m", "dis.y4m", "--fabric", "reference")["results"]
        for options in (["--threads", "1"], ["--fabric", "cpu", "--threads", "5"], ["--fabric", "emulator"]):
            self.assertEqual(self.score("ref.y4m", "dis.y4m", *options)["results"], expected)

    def test_several_videos_score_as_each_does_alone(self):
        names = [self.write("short.y4m", y4m(3, 20)), "dis.y4m", self.write("long.y4m", y4m(9, 4))]
        together = self.score("ref.y4m", *names)["results"]
        self.assertEqual(together, [self.score("ref.y4m", name)["results"][0] for name in names])
        self.assertEqual([(r["frames"], len(r["warnings"])) for r in together], [(3, 1), (8, 0), (8, 1)])

    def test_a_range_has_the_values_of_the_whole_clip(self):
        inputs = [
            "ref.y4m",
            "dis.y4m",
            "--metric",
            "motion=motion_five_frame_window=true:motion_moving_average=true",
        ]
        whole = self.score(*inputs)["results"][0]["per_frame"]
        for first, end in [(0, 1), (1, 2), (2, 5), (6, 7), (7, 99)]:
            part = self.score(*inputs, "--frames", f"{first}:{end}")["results"][0]["per_frame"]
            self.assertEqual(part, {name: values[first:end] for name, values in whole.items()})

    def test_raw_video_standard_input_and_containers_agree(self):
        self.write("ref.yuv", b"".join(frames(8)))
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", "dis.y4m", "-c:v", "ffv1", "dis.mkv"], cwd=self.folder, check=True
        )
        reports = [
            self.score("ref.y4m", "dis.y4m"),
            self.score("ref.y4m", "-", input=y4m(8, noise=9)),
            self.score("ref.yuv", "dis.mkv", "--width", "64", "--height", "48"),
        ]
        self.assertEqual(len({report["results"][0]["digest"] for report in reports}), 1)

    def test_one_writer_may_open_two_pipes_in_either_order(self):
        def feed():
            with (self.folder / "b").open("wb") as dis, (self.folder / "a").open("wb") as ref:
                dis.write(y4m(8, noise=9))
                ref.write(y4m(8))

        for name in "ab":
            os.mkfifo(self.folder / name)
        threading.Thread(target=feed, daemon=True).start()
        self.assertEqual(self.score("a", "b")["results"][0]["frames"], 8)

    def test_any_file_name_is_a_name(self):
        for name in ["[a,b]", 'q"uo:te\n.y4m', "bench", "été %d"]:
            self.write(name, y4m(8, noise=9))
            self.assertEqual([r["path"] for r in self.score("ref.y4m", name, name)["results"]], [name, name])

    def test_a_report_file_comes_with_a_summary(self):
        done = self.isobit("score", "--metric", "psnr", "ref.y4m", "dis.y4m", "--json", "out.json")
        mean = json.loads((self.folder / "out.json").read_text())["results"][0]["pooled"]["psnr_y"]["mean"]
        self.assertRegex(done.stdout.decode(), rf"frames +psnr_y .*\ndis.y4m +64x48 .* 8 +{mean:.4f} ")
        self.assertEqual(done.stderr, b"")

    def test_progress_shows_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.isobit("score", "ref.y4m", "dis.y4m", *FEATURES, stderr=theirs)
        self.assertIn(b"frame 1 of 8", os.read(ours, 4096))
        os.close(ours)
        os.close(theirs)


class Refusals(ProgramTest):
    def test_bad_input_names_the_file_and_leaves_the_old_report(self):
        old = self.isobit("score", "ref.y4m", "dis.y4m", *FEATURES, "--json", "-").stdout
        self.write("out.json", old)
        for name, cause in [
            ("missing.y4m", "No such file"),
            (self.write("empty.y4m", b""), "empty"),
            (self.write("cut.y4m", y4m(8)[:-100]), "frame 7"),
            (self.write("text.y4m", y4m(8).replace(b"\n", b"\r\n")), "copied as text"),
            (self.write("junk.mp4", b"junk" * 999), "junk.mp4"),
            (self.write("huge.y4m", b"YUV4MPEG2 W99999 H99999 F25:1\nFRAME\n"), "16384"),
        ]:
            self.assert_refused(1, [name, cause], "score", "ref.y4m", name, *FEATURES, "--json", "out.json")
            self.assertEqual((self.folder / "out.json").read_bytes(), old)

    def test_a_bad_file_does_not_wait_for_a_silent_pipe(self):
        os.mkfifo(self.folder / "silent")
        self.assert_refused(1, ["missing.y4m"], "score", "silent", "missing.y4m", *FEATURES)

    def test_a_report_does_not_replace_the_file_behind_standard_input(self):
        with (self.folder / "ref.y4m").open("rb") as reference:
            done = self.isobit("score", "-", "dis.y4m", *FEATURES, "--json", "ref.y4m", stdin=reference)
        self.assertEqual(done.returncode, 2)
        self.assertEqual((self.folder / "ref.y4m").read_bytes(), y4m(8))

    def test_a_report_that_does_not_fit_leaves_no_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        arguments = ["score", "ref.y4m", "dis.y4m", *FEATURES, "--fabric", "cpu", "--json", "out.json"]
        done = self.isobit(*arguments, preexec_fn=limit)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"out.json: cannot write", done.stderr)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["dis.y4m", "ref.y4m"])

    def test_closed_standard_input_is_not_taken_for_another_file(self):
        done = self.isobit("score", "ref.y4m", "-", *FEATURES, preexec_fn=lambda: os.close(0))
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"standard input: cannot read", done.stderr)

    def test_an_input_that_does_not_match_is_refused(self):
        self.write("wide.y4m", y4m(8, width=80))
        self.assert_refused(1, ["wide.y4m", "80x48", "64x48"], "score", "ref.y4m", "wide.y4m", *FEATURES)

    def test_a_frame_too_small_names_the_limit(self):
        self.write("tiny.y4m", y4m(1, width=16, height=16))
        self.assert_refused(1, ["tiny.y4m", "adm", "17"], "score", "tiny.y4m", "tiny.y4m", *FEATURES)

    def test_what_is_missing_is_an_error(self):
        pair = ["score", "ref.y4m", "dis.y4m", *FEATURES]
        self.assert_refused(1, ["cuda:99"], *pair, "--fabric", "cuda:99")
        self.assert_refused(1, ["8 frames"], *pair, "--frames", "8:9")
        self.assert_refused(1, ["no/out.json"], *pair, "--json", "no/out.json")
        self.assert_refused(1, ["bad.json"], *pair, "--model", self.write("bad.json", b'{"model_dict": 1'))

    def test_bad_usage_has_status_2(self):
        pair = ["score", "ref.y4m", "dis.y4m", *FEATURES]
        for option, value in [
            ("--fabric", "abacus"),
            ("--frames", "5:2"),
            ("--threads", "many"),
            ("--metric", "beauty"),
            ("--json", "dis.y4m"),
        ]:
            self.assert_refused(2, [value], *pair, option, value)
        self.assert_refused(2, ["--bogus"], *pair, "--bogus")
        self.assert_refused(2, ["DISTORTED"], "score", "ref.y4m")
        self.assert_refused(2, ["DISTORTED is empty"], "score", "ref.y4m", "")
        self.assert_refused(2, ["standard input"], "score", "-", "-", *FEATURES)
        self.assert_refused(2, ["--help"])
