import csv
import io

from program import FEATURES
from still_files import StillTest, each, photo, png

SIZES = {"b": (64, 48), "a.1": (40, 72), "=c": (128, 120)}


class Folders(StillTest):
    def setUp(self):
        super().setUp()
        for folder in ("ref", "dis"):
            (self.folder / folder).mkdir()
        for seed, (name, size) in enumerate(SIZES.items()):
            self.write(f"ref/{name}.png", png(photo(seed, 0, *size)))
        for name, extension in zip(SIZES, ("jpg", "WEBP", "png.jpeg"), strict=True):
            self.ffmpeg(f"-i ref/{name}.png", f"dis/{name}.{extension}")

    def assert_scored_alone(self, result, *flags):
        for i, still in enumerate(result["stills"]):
            alone = self.result(still["reference"], still["path"], *flags)
            self.assertEqual(still["conversions"], alone["conversions"])
            for name in set(result["per_frame"]) - {"frame", "bits_per_pixel"}:
                self.assertEqual(result["per_frame"][name][i], alone["per_frame"][name][0], name)

    def test_each_pair_scores_as_it_does_alone(self):
        for name in ("dis/notes.txt", "dis/._b.jpg"):
            self.write(name, b"no picture")
        result = self.result("ref", "dis", "--metric", "ssimulacra2")
        self.assertEqual(
            [still["path"] for still in result["stills"]], ["dis/=c.png.jpeg", "dis/a.1.WEBP", "dis/b.jpg"]
        )
        self.assertEqual(
            [(still["width"], still["height"]) for still in result["stills"]],
            [SIZES[n] for n in sorted(SIZES)],
        )
        self.assert_scored_alone(result, "--metric", "ssimulacra2")
        sizes = [len(self.read(still["path"])) for still in result["stills"]]
        self.assertEqual(result["bytes"], sum(sizes))
        self.assertEqual(result["per_frame"]["bits_per_pixel"][2], 8 * sizes[2] / 64 / 48)
        self.assert_warns(result, "other sizes (a.1.WEBP and 1 more)")

    def test_threads_and_fabrics_change_no_bit(self):
        flags = [["--threads", "1"], ["--threads", "5"], ["--fabric", "emulator"]]
        self.assertEqual(len({self.score("ref", "dis", *more)["results"][0]["digest"] for more in flags}), 1)

    def test_the_summary_the_table_and_the_page_name_the_stills(self):
        done = self.isobit(
            "score", "ref", "dis", "--metric", "psnr", "--csv", "out.csv", "--html", "out.html"
        )
        self.assertRegex(
            done.stdout.decode(), r"bits/pixel +stills .*\ndis +mixed +\d\.\d{3} +3 .*, \S+\.(jpe?g|WEBP) "
        )
        rows = list(csv.DictReader(io.StringIO(self.read("out.csv").decode())))
        self.assertEqual((len(rows), rows[2]["path"]), (3, "dis/b.jpg"))
        self.assertGreater(float(rows[2]["bits_per_pixel"]), 0)
        streamed = self.isobit("score", "ref", "dis", "--metric", "psnr", "--csv", "-").stdout
        self.assertEqual(streamed, self.read("out.csv"))
        self.assertEqual(self.read("out.html").count(b'"whole":["'), 3)

    def test_a_gate_fails_for_one_missing_still(self):
        def status(*flags):
            return self.isobit("score", "ref", "dis", "--metric", "psnr", *flags).returncode

        gate = ["--fail-under", "psnr_y.min=20"]
        self.assertEqual([status(*gate), status("--fail-over", "bits_per_pixel.max=24")], [0, 0])
        failed = status("--fail-over", "bits_per_pixel.max=0.01")
        self.assertNotEqual(failed, 0)
        (self.folder / "dis/b.jpg").rename(self.folder / "dis/z.jpg")
        self.assertEqual([status(), status(*gate), status(*gate, "--allow-partial")], [0, failed, 0])
        result = self.result("ref", "dis")
        self.assert_warns(result, "no still for the reference's b.png", "no still for its z.jpg")
        self.assertEqual(result["events"], [{"kind": "missing", "first": 2, "frames": 1}])

    def test_a_set_lacks_the_series_that_one_still_lacks(self):
        for name in ("ref/grey.png", "dis/grey.png"):
            self.write(name, png(each(photo(), lambda pixel, _x, _y: pixel[:1])))
        result = self.result("ref", "dis")
        self.assertEqual(len(result["per_frame"]["psnr_y"]), 4)
        self.assertNotIn("psnr_cb", result["per_frame"])

    def test_a_bad_still_fails_its_folder_alone(self):
        self.write("dis/b.jpg", self.read("dis/b.jpg")[:300])
        self.assert_refused(1, ["dis/b.jpg", "truncated"], "score", "ref", "dis", *FEATURES)
        done = self.isobit("score", "ref", "dis", "ref", "--metric", "psnr")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout.decode(), r"dis +failed\nref +mixed")

    def test_what_cannot_be_paired_is_refused(self):
        (self.folder / "empty").mkdir()
        self.assert_refused(1, ["empty: it is a folder with no stills"], "score", "ref", "empty", *FEATURES)
        self.assert_refused(1, ["none of its stills"], "score", "ref", ".", *FEATURES)
        self.assert_refused(1, ["a.png: it is not a folder"], "score", "ref", "a.png", *FEATURES)
        self.assert_refused(2, ["--frames"], "score", "ref", "dis", "--frames", "0:1", *FEATURES)
        self.ffmpeg("-loop 1 -i ref/b.png -frames 3 -f apng", "dis/b.png")
        self.assert_refused(1, ["dis/b.jpg and dis/b.png"], "score", "ref", "dis", *FEATURES)
        (self.folder / "dis/b.jpg").unlink()
        self.assert_refused(1, ["dis/b.png", "animation"], "score", "ref", "dis", *FEATURES)

    def test_a_sequence_of_mixed_sizes_is_scored_still_by_still(self):
        for i, size in enumerate([(64, 48), (64, 48), (128, 96), (40, 72)]):
            self.write(f"r{i + 9}.png", png(photo(i, 0, *size)))
            self.write(f"d{i}.png", png(photo(i, 9, *size)))
        result = self.result("r%d.png", "d%d.png")
        self.assertEqual(
            [still["reference"] for still in result["stills"]], [f"r{i}.png" for i in range(9, 13)]
        )
        self.assert_scored_alone(result)
        streamed = self.isobit("score", "r%d.png", "d%d.png", *FEATURES, "--csv", "-").stdout.decode()
        rows = list(csv.DictReader(io.StringIO(streamed)))
        for name, values in result["per_frame"].items():
            self.assertEqual([float(row[name]) for row in rows], values)
