import json
import signal
import struct
import subprocess

from program import PROGRAM, ProgramTest

WIDTH, HEIGHT = 320, 240


def steps(*frames):
    """A grey 10-bit clip. Each frame is given as (left, right): the codes of its two halves."""
    header = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 Cmono10\n".encode()
    rows = (
        struct.pack("<H", left) * (WIDTH // 2) + struct.pack("<H", right) * (WIDTH // 2)
        for left, right in frames
    )
    return header + b"".join(b"FRAME\n" + row * HEIGHT for row in rows)


def edge_score(weight):
    """The score of one upright edge with topk=1, from the definition. The window is 7 samples wide."""
    score = 0
    for scale in range(5):
        width, height = WIDTH >> scale, HEIGHT >> scale
        rows = sum(min(y + 3, height - 1) - max(y - 3, 0) + 1 for y in range(height))
        row = 2 * sum(weight * other * (7 - other) / 7 for other in (1, 2, 3))
        score += (16 >> scale) * rows * row / (width * height)
    return score / 49


class Cambi(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("flat.y4m", steps(*[(100, 100)] * 4))
        self.write("edge.y4m", steps((100, 101), (100, 104), (100, 105), (600, 604)))

    def series(self, *arguments):
        done = self.isobit("score", *arguments, "--json", "-")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)["results"][0]["per_frame"]

    def maps(self, folder):
        return {path.name: path.read_bytes() for path in (self.folder / folder).glob("*")}

    def test_only_small_steps_in_the_dark_count(self):
        scores = self.series("flat.y4m", "edge.y4m", "--metric", "cambi=topk=1")["cambi_topk_1"]
        self.assertAlmostEqual(scores[0] / edge_score(1), 1, delta=0.01)
        self.assertEqual(scores[1:], [4 * scores[0], 0, 0])

    def test_options_change_which_steps_count(self):
        for options, name, seen in (
            ("max_log_contrast=0", "cambi_mlc_0", [True, False, False, False]),
            ("max_log_contrast=3", "cambi_mlc_3", [True, True, True, False]),
            ("eotf=pq", "cambi_eotf_pq", [True, True, False, True]),
            ("cambi_vis_lum_threshold=300", "cambi_vlt_300", [False] * 4),
        ):
            scores = self.series("flat.y4m", "edge.y4m", "--metric", f"cambi={options}")[name]
            self.assertEqual([score > 0 for score in scores], seen, options)

    def test_full_reference_counts_only_added_banding(self):
        added = self.series("flat.y4m", "edge.y4m", "--metric", "cambi=full_ref=true")
        self.assertEqual((added["cambi_source"], added["cambi_full_reference"]), ([0] * 4, added["cambi"]))
        removed = self.series("edge.y4m", "flat.y4m", "--metric", "cambi=full_ref=true")
        self.assertEqual(
            (removed["cambi_source"], removed["cambi_full_reference"]), (added["cambi"], [0] * 4)
        )

    def test_heat_maps_are_the_same_on_every_fabric(self):
        for fabric in ("reference", "cpu", "emulator"):
            self.series(
                "flat.y4m", "edge.y4m", "--fabric", fabric, "--metric", f"cambi=heatmaps_path={fabric}"
            )
            self.assertEqual(self.maps(fabric), self.maps("reference"))
        finest = self.maps("cpu")["cambi_heatmap_scale_0_320x240_16b.gray"]
        self.assertEqual((len(self.maps("cpu")), len(finest)), (5, 4 * 2 * WIDTH * HEIGHT))
        # Beside the edge the window holds 28 samples of one code and 21 of the other; the full scale is 49.
        (sample,) = struct.unpack_from("<H", finest, 2 * (100 * WIDTH + WIDTH // 2))
        self.assertEqual(sample, 65535 * 12 // 49)

    def test_heat_maps_hold_the_frames_of_the_range_for_each_video(self):
        self.series("flat.y4m", "edge.y4m", "--metric", "cambi=heatmaps_path=all")
        metrics = ["--metric", "motion", "--metric", "cambi=heatmaps_path=part"]
        self.series("flat.y4m", "flat.y4m", "edge.y4m", "--frames", "1:2", *metrics)
        second = {name: data[len(data) // 4 : len(data) // 2] for name, data in self.maps("all").items()}
        self.assertEqual(self.maps("part/2"), second)
        self.assertEqual(self.maps("part/1"), {name: bytes(len(data)) for name, data in second.items()})

    def test_heat_maps_hold_the_frames_that_subsampling_drops(self):
        self.series("flat.y4m", "edge.y4m", "--metric", "cambi=heatmaps_path=all")
        self.series("flat.y4m", "edge.y4m", "--metric", "cambi=heatmaps_path=some", "--subsample", "3")
        self.assertEqual(self.maps("some"), self.maps("all"))

    def test_heat_maps_replace_older_ones(self):
        self.series("flat.y4m", "edge.y4m", "--metric", "cambi=heatmaps_path=maps")
        older = self.maps("maps")
        self.series("flat.y4m", "flat.y4m", "--metric", "cambi=heatmaps_path=maps")
        self.assertEqual(self.maps("maps"), {name: bytes(len(data)) for name, data in older.items()})

    def test_a_stopped_run_leaves_no_heat_maps(self):
        command = [PROGRAM, "score", "flat.y4m", "-", "--fabric", "cpu", "--offset", "9999"]
        command += ["--metric", "cambi=heatmaps_path=maps"]
        for stop in (signal.SIGINT, signal.SIGKILL):
            with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE) as process:
                # More than is read ahead, so the run is under way.
                process.stdin.write(steps(*[(100, 101)] * 100))
                process.stdin.flush()
                process.send_signal(stop)
                self.assertEqual(process.wait(60), -stop)
            self.assertEqual(self.maps("maps"), {})

    def test_a_failed_run_leaves_no_heat_maps(self):
        self.write("bad.y4m", steps((100, 101), (100, 101), (100, 101), (100, 5000)))
        self.assert_refused(
            1, ["bad.y4m"], "score", "flat.y4m", "bad.y4m", "--metric", "cambi=heatmaps_path=maps"
        )
        self.assertEqual(self.maps("maps"), {})

    def test_limits_are_named(self):
        self.assert_refused(1, ["at least 216"], "score", "ref.y4m", "dis.y4m", "--metric", "cambi")
        for status, words, *metrics in (
            (1, "at least 216", "enc_width=200:enc_height=200"),
            (1, "limit is 65; set window_size to 32 or less", "src_width=7680:src_height=4320"),
            (1, "smaller the other", "src_width=400:src_height=200"),
            (1, "cannot write", "heatmaps_path=flat.y4m/maps"),
            (2, "bt1886, pq", "eotf=hlg"),
            (2, "cambi_source", "full_ref=true", "full_ref=true:topk=1"),
            (2, "heat maps", "heatmaps_path=maps", "heatmaps_path=maps/:topk=1"),
        ):
            requests = [word for options in metrics for word in ("--metric", f"cambi={options}")]
            self.assert_refused(status, [words], "score", "flat.y4m", "edge.y4m", *requests)
