"""A gate fails an incomplete encode, and a report says what the encode is and what it lacks."""

import json
import random
import subprocess

from clips import HEIGHT, WIDTH, ClipTest, clip, picture

ALL = range(60)
PSNR = "--metric", "psnr", "--fabric", "cpu"
GATE = "--fail-under", "psnr_y=1"


def flat(level):
    return bytes([level]) * (WIDTH * HEIGHT * 3 // 2)


class GateTest(ClipTest):
    def setUp(self):
        super().setUp()
        self.source("a.y4m", ALL)
        self.encode("b.y4m", ALL)

    def select(self, expression, name="gaps.mkv", source="b.y4m"):
        return self.ffmpeg(f"-i {source} -vf select='{expression}' -fps_mode vfr -c:v ffv1 -g 4", name)

    def judge(self, *command, **options):
        done = self.isobit(*command, *GATE, "--json", "-", **options)
        self.assertEqual(b"--allow-partial" in done.stderr, done.returncode == 1, done.stderr)
        return done.returncode, json.loads(done.stdout)["results"][0]

    def merged(self, run, ranges):
        for frames in ranges:
            self.isobit("score", *run, *PSNR, "--frames", frames, "--allow-empty", "--json", frames)
        return self.judge("merge", *ranges)

    def assert_lacks(self, missing, *run):
        """`missing` has the first frame and the length of each event. Merged ranges must say the same."""
        status, result = self.judge("score", *run, *PSNR)
        losses = [event for event in result["events"] if "still" not in event]
        self.assertEqual(losses, [{"kind": "missing", "first": a, "frames": n} for a, n in missing])
        self.assertEqual(status, int(sum(n for _, n in missing) > 2))
        if "--frames" not in run:
            self.assertEqual(self.merged(run, ["0:6", "6:21", "21:58", "58:"]), (status, result))


class Incomplete(GateTest):
    def test_an_encode_may_end_two_frames_early(self):
        for frames in 6, 57, 58, 60:
            missing = [(frames, 60 - frames)] if frames < 60 else []
            self.assert_lacks(missing, "a.y4m", self.encode("short.y4m", range(frames)))

    def test_allow_partial_accepts_it_but_not_a_low_score(self):
        run = "score", "a.y4m", self.encode("short.y4m", range(6)), *PSNR
        self.assertEqual(self.isobit(*run).returncode, 0)
        self.assertEqual(self.isobit(*run, *GATE, "--allow-partial").returncode, 0)
        self.assertEqual(self.isobit(*run, "--fail-under", "psnr_y=59", "--allow-partial").returncode, 1)
        self.isobit(*run, "--frames", "0:", "--json", "part.json")
        self.assertEqual(self.isobit("merge", "part.json", *GATE, "--allow-partial").returncode, 0)

    def test_a_long_tail_is_counted_in_any_reference(self):
        self.source("long.y4m", [t % 20 for t in range(300)])
        short = self.encode("short.y4m", range(10))
        coded = (self.ffmpeg("-i long.y4m -g 12", name) for name in ("long.mp4", "long.mpg"))
        for reference in "long.y4m", *coded:
            self.assert_lacks([(10, 290)], reference, short)
        _, piped = self.judge("score", "-", short, *PSNR, input=self.read("long.y4m"))
        self.assertEqual(piped["events"][0]["frames"], 290)

    def test_gaps_add_up_with_any_subsampling(self):
        self.assert_lacks([(1, 2)], "a.y4m", self.select("not(between(n,1,2))"))
        gaps = self.select("not(between(n,20,21)+eq(n,59))")
        for options in [], ["--subsample", "7"], ["--pair", "time"]:
            self.assert_lacks([(20, 2), (59, 1)], "a.y4m", gaps, *options)

    def test_a_steady_lower_rate_lacks_only_its_own_gaps(self):
        for rate in "20", "12.5", "10", "3":
            self.assert_lacks([], "a.y4m", self.ffmpeg(f"-i b.y4m -vf fps={rate} -c:v ffv1", "low.mkv"))
        self.assert_lacks([(20, 4)], "a.y4m", self.select("not(mod(n,2)+between(n,20,22))"))

    def test_a_variable_rate_is_no_gap_if_the_reference_has_it(self):
        pauses = "not(between(n,10,19)+between(n,30,33))"
        reference, same = self.select(pauses, "a.mkv", "a.y4m"), self.select(pauses, "same.mkv")
        for encode in same, "b.y4m", self.select("not(mod(n,2))", "half.mkv", same):
            self.assert_lacks([], reference, encode)
        self.assert_lacks([(20, 3)], reference, self.select("not(between(n,20,22))", source=same))

    def test_a_still_tail_does_not_count(self):
        short, programme = self.encode("short.y4m", range(20)), [picture(t) for t in range(20)]
        black, slate, grain = [flat(16)] * 20, [picture(99)] * 20, random.Random(1)
        for tail, missing in [
            (black * 2, []),
            (slate + black, []),
            ([picture(20), picture(21), *black], [(20, 2)]),
            ([picture(20), picture(21), picture(22), *black], [(20, 23)]),
            ([bytes(grain.randrange(14, 19) for _ in black[0]) for _ in black], []),
            ([flat(100 - t) for t in range(40)], [(20, 40)]),
            (black + programme, [(20, 40)]),
            ([picture(t // 2) for t in range(40)], [(20, 40)]),
        ]:
            self.assert_lacks(missing, self.write("tail.y4m", clip(programme + tail)), short)

    def test_what_an_option_leaves_out_does_not_count(self):
        gaps, short = self.select("not(between(n,20,29))"), self.encode("short.y4m", range(30))
        self.assert_lacks([], "a.y4m", gaps, "--pair", "distorted")
        self.assert_lacks([], "a.y4m", self.encode("late.y4m", ALL[9:]), "--offset", "-9")
        self.assert_lacks([], "a.y4m", gaps, "--frames", "30:")
        self.assert_lacks([(22, 3)], "a.y4m", gaps, "--frames", "22:25")
        self.assert_lacks([], "a.y4m", short, "--frames", "0:30")
        self.assert_lacks([(40, 10)], "a.y4m", short, "--frames", "40:50", "--allow-empty")
        self.assert_lacks([(30, 30)], "a.y4m", short, "--pair", "distorted")
        self.assertEqual(self.merged(["a.y4m", short], ["0:30"])[0], 1)

    def test_ranges_that_did_not_count_frames_fail_if_they_hint_at_a_loss(self):
        for encode, status in ("b.y4m", 0), (self.encode("short.y4m", range(6)), 1):
            report = self.score("a.y4m", encode, "--frames", "0:")
            del report["range"]["results"][0]["events"]
            report["range"]["results"][0]["bit_rate"] = 1000
            self.assertEqual(self.judge("merge", self.write("old", json.dumps(report).encode()))[0], status)


class Ceilings(GateTest):
    def test_a_ceiling_takes_the_upper_percentiles(self):
        run = "a.y4m", "b.y4m", "--metric", "psnr=enable_mse=true", "--fabric", "cpu"
        result = json.loads(self.isobit("score", *run, "--frames", "0:", "--json", "-").stdout)["results"][0]
        ordered = sorted(result["per_frame"]["mse_y"])
        for name, below, part in ("p95", 56, 0.05), ("p99", 58, 0.41):
            value = result["pooled"]["mse_y"][name]
            self.assertAlmostEqual(value, ordered[below] + part * (ordered[below + 1] - ordered[below]))
            for limit, status in (value, 0), (value - 0.001, 1):
                done = self.isobit("score", *run, "--fail-over", f"mse_y.{name}={limit}")
                self.assertEqual((done.returncode, b"over" in done.stderr), (status, status == 1))

    def test_the_wrong_side_is_bad_usage(self):
        run = "score", "a.y4m", "b.y4m", "--metric", "psnr=enable_mse=true"
        self.assert_refused(2, ["give --fail-over"], *run, "--fail-under", "mse_y=5")
        self.assert_refused(2, ["give --fail-under"], *run, "--fail-over", "psnr_y.p95=5")
        self.assert_refused(2, ["no series typo"], *run, "--fail-over", "typo=5")


class Descriptions(GateTest):
    def test_the_figures_are_of_all_the_packets_of_the_video(self):
        self.encode("long.y4m", [t % 60 for t in range(150)], "F30000:1001")
        reference = self.source("a.y4m", ALL, "F30000:1001")
        for name, codec in ("b.mp4", "h264"), ("b.mkv", "h264"), ("b.mpg", "mpeg1video"):
            self.ffmpeg("-i long.y4m -f lavfi -i sine=d=1 -g 12", name)
            probe = "ffprobe -v error -select_streams v -show_entries packet=size -of json"
            packets = json.loads(subprocess.check_output([*probe.split(), name], cwd=self.folder))["packets"]
            size = sum(int(packet["size"]) for packet in packets)
            status, result = self.judge("score", reference, name, *PSNR)
            self.assertEqual((result["codec"], result["bytes"]), (codec, size))
            self.assertEqual(result["frame_rate"], 30000 / 1001)
            self.assertAlmostEqual(result["seconds"], 5.005)
            self.assertAlmostEqual(result["bit_rate"], 8 * size / 5.005, places=5)
            self.assertEqual(result["warning_codes"], ["length"])
            self.assertEqual(self.merged([reference, name], ["0:25", "25:60"]), (status, result))

    def test_video_without_times_has_no_rate(self):
        raw = self.write("a.yuv", picture(0) * 2)
        result = self.result(raw, raw, "--width", str(WIDTH), "--height", str(HEIGHT))
        names = "codec", "bytes", "bit_rate", "frame_rate", "seconds"
        self.assertEqual([result[name] for name in names], ["rawvideo", 9216, None, None, None])
