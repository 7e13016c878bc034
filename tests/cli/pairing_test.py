import json
import signal
import subprocess
from pathlib import Path

from clips import ClipTest, clip, picture
from program import FEATURES, PROGRAM

ALL = range(12)


class Times(ClipTest):
    def test_time_bases_rounding_and_start_offsets_do_not_matter(self):
        reference = self.source("a.y4m", ALL, "F24000:1001")
        self.encode("b.y4m", ALL, "F2997:125")
        for options, name in [
            ("-c:v ffv1", "b.mkv"),
            ("-c:v libx264 -qp 0 -output_ts_offset 11", "b.ts"),
            ("-c:v libx264 -qp 0 -video_track_timescale 600", "b.mp4"),
            ("-c:v libx264 -qp 0 -bsf:v h264_metadata=tick_rate=120", "b.h264"),
        ]:
            result = self.result(reference, self.ffmpeg(f"-i b.y4m {options}", name))
            self.assert_pairs(result, ALL, ALL)
            self.assert_warns(result)

    def test_a_lower_rate_holds_each_frame(self):
        pair = self.source("a.y4m", ALL, "F50:1"), self.encode("b.y4m", ALL[::2])
        result = self.result(*pair)
        self.assert_pairs(result, ALL, [t // 2 * 2 for t in ALL])
        self.assert_warns(result, "6 repeated, 0 passed over")
        self.assert_warns(self.result(*pair, "--pair", "time"))
        self.assert_pairs(self.result(*pair, "--pair", "order"), range(6), ALL[::2])

        own = self.result(*pair, "--pair", "distorted")
        self.assert_pairs(own, ALL[::2], ALL[::2])
        self.assertEqual(own["per_frame"]["frame"], list(ALL[::2]))
        part = self.result(*pair, "--pair", "distorted", "--frames", "3:9")
        self.assertEqual(part["per_frame"], {name: values[2:5] for name, values in own["per_frame"].items()})

    def test_a_higher_rate_passes_over_frames(self):
        result = self.result(self.source("a.y4m", ALL[::2]), self.encode("b.y4m", ALL, "F50:1"))
        self.assert_pairs(result, ALL[::2], ALL[::2])
        self.assert_warns(result, "0 repeated, 5 passed over")

    def test_a_late_encode_at_a_lower_rate_starts_at_its_first_picture(self):
        """FFmpeg's -r keeps its first four frames, and only then every other."""
        reference = self.source("a.y4m", range(60), "F30:1")
        for first in (0, 3, 15):
            kept = [first + max(n, 2 * n - 3) for n in range(20)]
            result = self.result(reference, self.encode("b.y4m", kept, "F15:1"))
            scored = range(first, kept[-1] + 2)
            self.assert_pairs(result, scored, [max(t for t in kept if t <= frame) for frame in scored])

    def test_a_gap_holds_the_frame_before(self):
        self.encode("b.y4m", ALL)
        gaps = self.ffmpeg(r"-i b.y4m -vf select=not(between(n\,4\,5)) -fps_mode vfr -c:v ffv1", "b.mkv")
        result = self.result(self.source("a.y4m", ALL), gaps)
        self.assert_pairs(result, ALL, [3 if t in (4, 5) else t for t in ALL])
        self.assert_warns(result, "at frame 4")

    def test_raw_video_has_no_times(self):
        raw = self.write("b.yuv", picture(0)), "--width", "64", "--height", "48"
        for mode in ("time", "distorted"):
            self.assert_refused(1, ["b.yuv", mode], "score", "ref.y4m", *raw, *FEATURES, "--pair", mode)


class Subsampling(ClipTest):
    def test_subsampled_frames_keep_their_values(self):
        pair = self.source("a.y4m", ALL), self.encode("b.y4m", ALL)
        whole = self.result(*pair)["per_frame"]
        for frames, kept in [(":", slice(0, 12, 3)), ("4:11", slice(6, 11, 3))]:
            part = self.result(*pair, "--subsample", "3", "--frames", frames)["per_frame"]
            self.assertEqual(part, {name: values[kept] for name, values in whole.items()})

    def test_aggregates_cover_the_frames_that_subsampling_drops(self):
        run = self.source("a.y4m", ALL), self.encode("b.y4m", ALL), "--metric", "psnr=enable_apsnr=true"
        for frames in (":", "4:11"):
            whole = self.result(*run, "--frames", frames)
            part = self.result(*run, "--frames", frames, "--subsample", "3")
            self.assertEqual(part["aggregate"], whole["aggregate"])


class Ladders(ClipTest):
    def test_each_rung_scores_as_it_does_alone(self):
        reference = self.source("a.y4m", ALL)
        self.encode("b.y4m", ALL)
        rungs = [
            "b.y4m",
            self.encode("late.y4m", ALL[2:]),
            self.ffmpeg("-i b.y4m -s 32x24", "small.y4m"),
            self.ffmpeg("-i b.y4m -pix_fmt yuv420p10le -strict -1", "deep.y4m"),
            self.ffmpeg("-i b.y4m -vf crop=64:32", "cut.y4m"),
        ]
        options = "--offset", "auto", "--crop"
        alone = [self.result(reference, rung, *options) for rung in rungs]
        for fabric in ("cpu", "emulator"):
            self.assertEqual(self.score(reference, *rungs, *options, "--fabric", fabric)["results"], alone)

    def test_a_bad_rung_does_not_lose_the_others(self):
        arguments = "score", "ref.y4m", "missing.y4m", "dis.y4m", "-", *FEATURES, "--json", "-"
        done = self.isobit(*arguments, input=self.read("dis.y4m")[:-9])
        missing, good, cut = json.loads(done.stdout)["results"]
        self.assertEqual(done.returncode, 1)
        self.assertEqual(good, self.result("ref.y4m", "dis.y4m"))
        for result, cause in [(missing, "No such file"), (cut, "middle of frame 7")]:
            self.assertIn(cause, result["error"])
            self.assertIn(result["error"], done.stderr.decode())


class Running(ClipTest):
    def start(self, *arguments):
        command = [PROGRAM, "score", *arguments, "--metric", "psnr=enable_chroma=false", "--fabric", "cpu"]
        return subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)

    def test_ctrl_c_stops_a_run_and_leaves_no_file(self):
        with self.start("ref.y4m", "-", "--json", "out.json", "--offset", "9999") as process:
            # More than a pipe holds, so the run is under way.
            process.stdin.write(clip([picture(0)] * 500))
            process.stdin.flush()
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), -signal.SIGINT)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["dis.y4m", "ref.y4m"])

    def test_frames_do_not_pile_up_when_one_input_is_faster(self):
        """The reference is a file that reads at once, and the encode comes through a pipe."""

        def peak_bytes(count):
            with (self.folder / "a.yuv").open("wb") as reference:
                reference.truncate(count * len(picture(0)))
            with self.start("a.yuv", "-", "--width", "64", "--height", "48") as process:
                process.stdin.write(clip([]))
                for _ in range(count - 1):
                    process.stdin.write(b"FRAME\n" + picture(0))
                with Path(f"/proc/{process.pid}/status").open() as status:
                    peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
                process.stdin.write(b"FRAME\n" + picture(0))
            self.assertEqual(process.returncode, 0)
            return peak * 1024

        # Sanitizers hold freed memory back.
        if any(name in self.read(PROGRAM) for name in (b"__asan_init", b"__tsan_init")):
            self.skipTest("a sanitizer is in use")
        # A frame has 4608 bytes; its number and its score have a few.
        self.assertLess(peak_bytes(30_000) - peak_bytes(2_000), 28_000 * 100)
