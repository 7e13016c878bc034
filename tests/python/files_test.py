import ast
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import unittest
import warnings
from pathlib import Path

import numpy as np
from videos import FEATURES, VideoTest, digest, make_video

import isobit


class Files(VideoTest):
    def setUp(self):
        super().setUp()
        self.pair = self.y4m("ref.y4m", self.reference), self.y4m("dis.y4m", self.distorted)

    def test_the_report_is_the_commands(self):
        metrics = [*FEATURES[:-1], "psnr=enable_apsnr=true"]
        expected = self.command(*self.pair, metrics=metrics)
        report = isobit.score(*self.pair, metric=metrics, fabric="cpu")
        result = expected["results"][0]
        self.assertEqual(json.loads(report.text())["results"], [result])
        arrays = {"frame": report.frames, **report.per_frame}
        self.assertEqual({name: array.tolist() for name, array in arrays.items()}, result["per_frame"])
        self.assertEqual(report.per_frame["psnr_y"].dtype, np.float64)
        self.assertEqual((report.pooled, report.digest), (result["pooled"], result["digest"]))
        self.assertEqual(report.results[0].aggregate, result["aggregate"])
        self.assertEqual(report.steps, expected["run"]["steps"])
        self.assertEqual(pickle.loads(pickle.dumps(report.results[0])).pooled, report.pooled)
        self.assertIn("dis.y4m", repr(report))

    def test_maps_and_the_display(self):
        folder = Path(self.pair[0]).with_name("maps")
        report = isobit.score(
            *self.pair, metric=["butteraugli", "cvvdp"], maps=folder, map_frames=[1, range(2, 3)]
        )
        result = report.results[0]
        self.assertEqual(result.maps, ("butteraugli_3norm", "cvvdp"))
        self.assertEqual([(item.series, item.display) for item in result.viewing], [("cvvdp", "standard_4k")])
        self.assertAlmostEqual(result.viewing[0].ppd, 75.4, places=1)
        self.assertEqual(len(list(folder.iterdir())), 4)
        values = report.map("butteraugli_3norm", 1)
        self.assertEqual(values.max(), report.per_frame["butteraugli_max"][1])
        norms = [np.mean(values.astype(np.float64) ** power) ** (1 / power) for power in (3, 6, 12)]
        self.assertAlmostEqual(np.mean(norms), report.per_frame["butteraugli_3norm"][1], places=5)
        with self.assertRaisesRegex(isobit.UsageError, "psnr_y has no heat maps"):
            report.map("psnr_y")
        with self.assertRaisesRegex(isobit.UsageError, "frame 999 was not scored"):
            report.map("cvvdp", 999)

    def test_shots_are_the_commands(self):
        report = isobit.score(*self.pair, metric="psnr", fabric="cpu")
        (listed,) = json.loads(report.text())["results"][0]["shots"]
        self.assertEqual(report.shots, (isobit.Shot(**listed, timecode=""),))
        self.assertEqual(report.shots[0].pooled, report.pooled)

    def test_reports_are_compared(self):
        report = json.loads(isobit.score(*self.pair, self.pair[0], metric="psnr", fabric="cpu").text())
        paths = [Path(self.pair[0]).with_name(name) for name in ("a.json", "b.json", "bd.json")]
        for path, rates in zip(paths, ([100, 400], [50, 200]), strict=False):
            for result, rate in zip(report["results"], rates, strict=True):
                result["bit_rate"] = rate
                result["pooled"]["psnr_cr"]["mean"] = 1
            path.write_text(json.dumps(report))
        with self.assertWarnsRegex(isobit.Notice, "psnr_cr is passed over"):
            comparison = isobit.compare(*paths[:2])
        (found,) = comparison.comparisons
        self.assertAlmostEqual(found.bd_rate["psnr_y"], -50)
        comparison.write(paths[2])
        (written,) = json.loads(paths[2].read_text())["comparisons"]
        del written["warnings"]
        self.assertEqual(found, isobit.Difference(**written))
        self.assertRaises(isobit.UsageError, comparison.write, paths[0])
        self.assertRaises(isobit.UsageError, isobit.compare, paths[0])

    def test_folders_of_stills(self):
        folders = [Path(self.pair[0]).with_name(name) for name in ("ref", "dis")]
        for level, folder in enumerate(folders):
            folder.mkdir()
            for width in (20, 30):
                (folder / f"{width}.pgm").write_bytes(b"P5 %d 10 255\n" % width + bytes([level] * 10 * width))
        report = isobit.score(*folders, metric="psnr")
        paths = [str(folder / "30.pgm") for folder in folders]
        self.assertEqual(report.stills[1], isobit.Still(*paths, 30, 10, 313, ()))
        self.assertEqual(report.per_frame["bits_per_pixel"].tolist(), [8 * 213 / 200, 8 * 313 / 300])
        np.testing.assert_allclose(report.per_frame["psnr_y"], 20 * np.log10(255))

    def test_a_playlist_has_a_result_for_each_rendition(self):
        manifest = Path(self.pair[0]).with_name("m.mpd")
        flags = "-map 0 -map 0 -c:v libx264 -g 2 -sc_threshold 0 -seg_duration 0.01"
        subprocess.run(["ffmpeg", "-v", "error", "-i", self.pair[1], *flags.split(), manifest], check=True)
        rows = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", isobit.ScoreWarning)
            report = isobit.score(self.pair[0], manifest, metric="psnr", fabric="cpu", on_row=rows.append)
        self.assertEqual({(row.video, row.path) for row in rows}, {(n, f"{manifest}#{n}") for n in range(2)})
        result = report.results[1]
        segment, expected = result.segments[1], json.loads(report.text())["results"][1]["segments"][1]
        self.assertEqual((result.rendition, result.frames[segment.rows].tolist()), ("1", [2, 3]))
        self.assertEqual(result.per_frame["psnr_y"][segment.rows].min(), expected["pooled"]["psnr_y"]["min"])
        for name in vars(segment).keys() - {"rows"}:
            self.assertEqual(getattr(segment, name), expected[name], name)
        files = {manifest, *manifest.parent.glob("*stream1*")}
        self.assertEqual(set(map(Path, isobit.list_files(f"{manifest}#1"))), files)

    def test_rows_have_the_reports_values(self):
        rows = []
        report = isobit.score(*self.pair, self.pair[0], metric=FEATURES, fabric="cpu", on_row=rows.append)
        for video, result in enumerate(report.results):
            own = [row for row in rows if row.video == video]
            self.assertEqual(
                [(row.path, row.frame) for row in own], [(result.path, n) for n in result.frames]
            )
            for name, values in result.per_frame.items():
                self.assertEqual([row.scores[name] for row in own], values.tolist())
        with self.assertRaises(ZeroDivisionError):
            isobit.score(*self.pair, metric="psnr", fabric="cpu", on_row=lambda row: 1 / row.seconds)
        with self.assertRaisesRegex(isobit.UsageError, "on_row"):
            isobit.score(self.reference, self.distorted, on_row=print)

    def test_keywords_are_the_commands_flags(self):
        for keywords, flags in [
            ({"frames": range(1, 4), "threads": np.int64(1)}, "--frames=1:4"),
            ({"frames": slice(2, None), "strict": True, "crop": False}, "--frames=2:"),
            ({"subsample": 2, "scale": "96x72", "offset": None}, "--subsample=2 --scale=96x72"),
        ]:
            expected = self.command(*self.pair, *flags.split())["results"][0]["digest"]
            self.assertEqual(digest(*self.pair, **keywords), expected)

    def test_raw_files_with_names_that_are_not_utf8(self):
        paths = [self.folder / os.fsdecode(name) for name in (b"r\xff.yuv", b"d\xff.yuv")]
        videos = make_video(depth=10), make_video(depth=10, noise=9)
        for path, video in zip(paths, videos, strict=True):
            path.write_bytes(b"".join(p.tobytes() for frame in zip(*video, strict=True) for p in frame))
        report = isobit.score(*paths, metric=FEATURES, fabric="cpu", width=64, height=48, bit_depth=10)
        self.assertEqual(
            (report.results[0].path, report.digest), (str(paths[1]), digest(*videos, bit_depth=10))
        )

    def test_damage_that_only_ffmpegs_log_tells_of_is_refused(self):
        path = self.folder / "ffv1.mkv"
        make = "ffmpeg -v error -f lavfi -i testsrc2=s=96x64:d=1 -c:v ffv1 -level 3"
        subprocess.run([*make.split(), path], check=True)
        whole = path.read_bytes()
        for start, cause in [(len(whole) // 2, "conceal"), (whole.rindex(b"\x1f\x43\xb6\x75"), "at frame")]:
            path.write_bytes(whole[:start] + bytes(4) + whole[start + 4 :])
            with self.assertRaisesRegex(isobit.InputError, f"damaged.*{cause}"):
                isobit.score(path, path, metric="psnr", fabric="cpu", threads=3)

    def test_reports_are_written_by_their_names(self):
        report = isobit.score(*self.pair, metric="psnr", fabric="cpu")
        for form in ("json", "csv", "html"):
            report.write(self.folder / f"scores.{form}")
            self.assertEqual((self.folder / f"scores.{form}").read_text(), report.text(form))
        self.assertRaises(isobit.UsageError, report.write, self.pair[0])
        (own := self.folder / "own.json").write_text("{}")
        self.assertRaisesRegex(isobit.UsageError, "not a JSON report", report.write, own)
        report.write(own, force=True)
        report.write(own)
        self.assertEqual(own.read_text(), report.text())

    def test_exceptions_name_the_cause(self):
        self.assertRaisesRegex(isobit.InputError, "none.y4m.*No such", digest, self.pair[0], "none.y4m")
        self.assertRaisesRegex(isobit.UsageError, "no option colour", digest, *self.pair, colour="red")
        self.assertRaisesRegex(isobit.UsageError, "threads -1", digest, *self.pair, threads=-1)
        self.assertRaisesRegex(isobit.UsageError, "zero byte", digest, self.pair[0], f"{self.pair[1]}\0x")
        self.assertRaisesRegex(isobit.UsageError, "no distorted", digest, self.pair[0], [])
        self.assertRaisesRegex(isobit.UsageError, "not both", digest, self.pair[0], self.distorted)
        self.assertRaisesRegex(isobit.DeviceError, "cuda:99", digest, *self.pair, fabric="cuda:99")

    def test_a_bad_encode_or_a_missed_threshold_keeps_the_scores(self):
        with self.assertRaisesRegex(isobit.InputError, "none.y4m") as caught:
            digest(self.pair[0], ["none.y4m", self.pair[1]])
        bad, good = caught.exception.report.results
        self.assertEqual((bad.path, good.error, good.digest), ("none.y4m", None, digest(*self.pair)))
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).args, caught.exception.args)
        with self.assertRaisesRegex(isobit.CheckError, "psnr_y") as caught:
            digest(*self.pair, fail_under="psnr_y.mean=59")
        self.assertEqual(caught.exception.report.digest, good.digest)

    def test_a_gate_fails_an_encode_that_ends_early(self):
        pair = self.pair[0], self.y4m("short.y4m", make_video(2))
        gate = {"metric": "psnr=enable_mse=true", "fabric": "cpu", "fail_over": "mse_y.p95=1e9"}
        with self.assertWarns(isobit.ScoreWarning):
            self.assertRaisesRegex(isobit.CheckError, "missing", isobit.score, *pair, **gate)
            (result,) = isobit.score(*pair, **gate, allow_partial=True).results
        self.assertEqual(result.events, (isobit.Event("missing", 2, isobit.count_frames(pair[0]) - 2),))
        self.assertEqual((result.codec, result.warning_codes[-1]), ("rawvideo", "length"))
        self.assertAlmostEqual(result.bit_rate, 8 * result.bytes * result.frame_rate / 2)
        self.assertAlmostEqual(result.seconds * result.frame_rate, 2)

    def test_warnings_point_at_the_caller(self):
        with self.assertWarns(isobit.ScoreWarning) as caught:
            short = self.y4m("short.y4m", make_video(5))
            report = isobit.score(self.pair[0], short, metric="psnr", fabric="cpu")
        self.assertEqual((caught.filename, str(caught.warning)), (__file__, f"{short}: {report.warnings[0]}"))

    def test_progress_ends_at_the_last_frame_and_may_raise(self):
        calls = []
        digest(*self.pair, progress=lambda *counts: calls.append(counts))
        self.assertEqual(calls[-1], (6, 6))
        self.assertRaises(ZeroDivisionError, digest, *self.pair, progress=lambda *_: 1 / 0)

    def forked(self, first, then):
        """What a child prints of its run on each fabric, after its parent's run on the first."""
        if "libtsan" in os.environ.get("LD_PRELOAD", ""):
            self.skipTest("ThreadSanitizer cannot follow threads in a forked child")
        script = """if True:
            import os, signal, sys, isobit
            def run(fabric):
                try:
                    print(isobit.score(*sys.argv[1:3], metric="psnr", fabric=fabric).digest, flush=True)
                except isobit.DeviceError as error:
                    print(error, flush=True)
            run(sys.argv[3])
            if os.fork() == 0:
                signal.alarm(120)
                for fabric in sys.argv[4:]:
                    run(fabric)
                os._exit(0)
            os.wait()
        """
        command = [sys.executable, "-c", script, *self.pair, first, *then]
        return subprocess.check_output(command, text=True).splitlines()

    def test_a_forked_child_scores_on_threads_of_its_own(self):
        parent, *child = self.forked("cpu", ["cpu", "auto"])
        self.assertEqual(child, [parent, parent])

    def test_a_forked_child_is_refused_its_parents_driver(self):
        parent, automatic, named = self.forked("vulkan", ["auto", "vulkan"])
        if "not available" in parent:
            self.skipTest(parent)
        self.assertEqual(automatic, parent)
        self.assertIn("fork", named)

    def test_another_thread_runs_meanwhile(self):
        os.mkfifo(pipe := self.folder / "pipe")
        writer = threading.Timer(0.05, pipe.write_bytes, [self.pair[1].read_bytes()])
        writer.start()
        self.assertEqual(digest(self.pair[0], pipe), digest(*self.pair))
        writer.join()

    def test_an_interrupted_call_lets_go_of_a_silent_pipe(self):
        os.mkfifo(pipe := self.folder / "pipe")
        previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGALRM, previous)
        self.addCleanup(signal.alarm, 0)
        for call in (
            lambda: digest(self.pair[0], pipe),
            lambda: isobit.count_frames(pipe),
            lambda: isobit.pack(self.folder / "package", source=pipe, fabric="cpu"),
        ):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            self.assertRaises(KeyboardInterrupt, call)
            with self.assertRaisesRegex(OSError, "No such device"):  # The pipe has no reader.
                for _ in range(600):
                    writer = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
                    self.addCleanup(os.close, writer)
                    time.sleep(0.05)

    def test_ctrl_c_ends_a_run_on_a_silent_pipe_and_one_on_arrays(self):
        os.mkfifo(pipe := self.folder / "pipe")
        endless = "numpy.broadcast_to(numpy.zeros((64, 64), 'u1'), (10**9, 64, 64))"
        for inputs in (f"{str(self.pair[0])!r}, {str(pipe)!r}", f"{endless}, {endless}"):
            script = (
                f"import isobit, numpy; print(flush=True); isobit.score({inputs}, metric='vif', fabric='cpu')"
            )
            with subprocess.Popen(
                [sys.executable, "-c", script],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                # A shell's background job would inherit an ignored Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
            ) as child:
                try:
                    child.stdout.readline()
                    time.sleep(0.2)
                    child.send_signal(signal.SIGINT)
                    self.assertIn(b"KeyboardInterrupt", child.communicate(timeout=60)[1])
                    self.assertEqual(child.returncode, -signal.SIGINT)
                finally:
                    child.kill()


class Package(VideoTest):
    def test_the_module_runs_the_command(self):
        printed = subprocess.check_output([sys.executable, "-m", "isobit", "--version"], text=True)
        self.assertEqual(printed, f"isobit {isobit.__version__}\n")

    def test_the_command_stands_in_for_vmaf_under_that_name(self):
        script = self.folder / "vmaf"
        script.write_text("from isobit_command import main\nmain()\n")
        printed = subprocess.check_output([sys.executable, script, "-v"], text=True, stderr=subprocess.STDOUT)
        self.assertIn(f"+isobit.{isobit.__version__}", printed)

    @unittest.skipIf("LD_PRELOAD" in os.environ, "a sanitizer needs more than the cap")
    def test_a_lack_of_memory_is_an_error_of_both_kinds(self):
        large = self.folder / "large.y4m"
        header = b"YUV4MPEG2 W16384 H16384 F25:1\nFRAME\n"
        large.write_bytes(header)
        os.truncate(large, len(header) + 16384 * 16384 * 3 // 2)
        script = (
            "import resource, sys, isobit\n"
            "resource.setrlimit(resource.RLIMIT_DATA, (400_000_000, 400_000_000))\n"
            "try:\n"
            "    isobit.score(sys.argv[1], sys.argv[1], metric='psnr', fabric='cpu', threads=1)\n"
            "except isobit.Error as error:\n"
            "    print(isinstance(error, MemoryError), error)\n"
        )
        printed = subprocess.check_output([sys.executable, "-c", script, large], text=True)
        self.assertRegex(printed, "^True .*needs about 403 MB")

    def test_the_stub_has_the_extensions_names(self):
        def compare(node, thing):
            members = {m.name: m for m in node.body if isinstance(m, ast.ClassDef | ast.FunctionDef)}
            self.assertEqual(set(members) - {"__init__"}, {name for name in vars(thing) if name[0] != "_"})
            for name, member in members.items():
                if isinstance(member, ast.ClassDef):
                    compare(member, getattr(thing, name))

        compare(ast.parse(Path(isobit.__file__).with_name("_native.pyi").read_text()), isobit._native)
