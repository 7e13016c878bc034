import struct

from clips import with_box
from program import FEATURES
from scenes import SceneTest


class FramingTest(SceneTest):
    def setUp(self):
        super().setUp()
        self.scene("a.y4m", range(16))

    def assert_finds(self, chain, conversions, *options, source="a.y4m"):
        with self.subTest(chain):
            result = self.result(source, self.through("a.y4m", chain + ",setsar=1", "b.mp4"), *options)
            self.assertEqual(result["conversions"], conversions)
            self.assertGreater(result["pooled"]["psnr_y"]["min"], 26)

    def test_trimmed_edges_at_any_side(self):
        for w, h, x, y in [
            (158, 96, 0, 0),
            (158, 96, 2, 0),
            (160, 92, 0, 4),
            (144, 88, 8, 4),
            (154, 94, 6, 0),
        ]:
            self.assert_finds(
                f"crop={w}:{h}:{x}:{y}", [f"reference cropped from 160x96 to {w}x{h} at {x},{y}"]
            )
        expected = self.result(self.through("a.y4m", "crop=154:94:6:0", "cut.y4m", ""), "b.mp4")
        self.assert_same_scores(self.result("a.y4m", "b.mp4"), expected)
        self.assert_same_scores(self.result("-", "b.mp4", input=self.read("a.y4m")), expected)
        self.assert_refused(1, ["--strict", "cropped"], "score", "a.y4m", "b.mp4", *FEATURES, "--strict")

    def test_padding_at_any_side(self):
        for w, h, x, y in [(160, 98, 0, 0), (168, 100, 8, 2)]:
            self.assert_finds(f"pad={w}:{h}:{x}:{y}", [f"cropped from {w}x{h} to 160x96 at {x},{y}"])

    def test_scaling_is_told_from_both(self):
        for w, h in [(156, 94), (160, 100), (120, 72)]:
            self.assert_finds(f"scale={w}:{h}", [f"scaled from {w}x{h}"])
        starved = self.through("a.y4m", "scale=156:94", "b.mp4", "-crf 51")
        self.assertEqual(self.result("a.y4m", starved)["conversions"], ["scaled from 156x94"])

    def test_a_rung_may_be_trimmed_or_padded_too(self):
        trimmed = ["reference cropped from 160x96 to 152x92 at 6,0", "scaled from 114x70"]
        self.assert_finds("crop=152:92:6:0,scale=114:70", trimmed)
        padded = ["cropped from 120x74 to 120x72 at 0,0", "scaled from 120x72"]
        self.assert_finds("scale=120:72,pad=120:74", padded)

    def test_a_cut_that_was_scaled_back(self):
        found = ["reference cropped from 160x96 to 150x90 at 6,2", "scaled from 160x96"]
        self.assert_finds("crop=150:90:6:2,scale=160:96", found)
        self.assert_finds("crop=150:90:6:2,scale=160:96", found, "--crop")
        self.assert_finds("null", [], "--crop")
        self.assert_finds(
            "scale=152:92,pad=160:96:4:2", ["cropped from 160x96 to 152x92 at 4,2", "scaled from 152x92"]
        )

    def test_a_picture_that_was_shifted(self):
        for chain, ours, theirs in [
            ("crop=156:96:4:0,pad=160:96", "156x96 at 4,0", "160x96 to 156x96 at 0,0"),
            ("crop=158:94:0:0,pad=160:96:2:2", "158x94 at 0,0", "160x96 to 158x94 at 2,2"),
            ("crop=156:96:4:0,pad=162:96", "156x96 at 4,0", "162x96 to 156x96 at 0,0"),
        ]:
            self.assert_finds(chain, [f"reference cropped from 160x96 to {ours}", f"cropped from {theirs}"])
        expected = self.result("a.y4m", self.through("a.y4m", "crop=156:96:4:0,pad=160:96", "b.mp4"))
        self.assert_same_scores(self.result("-", "b.mp4", input=self.read("a.y4m")), expected)
        self.assertEqual(
            self.result("a.y4m", "b.mp4", "--frames", "15:")["conversions"], expected["conversions"]
        )
        faded = self.through("a.y4m", "fade=in:2:6", "faded.y4m", "")
        shifted = self.through(faded, "crop=156:96:4:0,pad=160:96", "b.mp4")
        self.assertEqual(self.result(faded, shifted)["conversions"], expected["conversions"])

    def test_a_poor_encode_of_one_size_is_left_in_place(self):
        for chain, coding in [
            ("null", "-crf 51"),
            ("gblur=3", "-crf 30"),
            ("scale=40:24:flags=neighbor,scale=160:96", "-crf 30"),
            ("scale=40:24:flags=fast_bilinear,scale=160:96", "-crf 30"),
            ("scale=40:24:flags=fast_bilinear,scale=160:96:flags=fast_bilinear", "-crf 30"),
            ("gblur=2,fillborders=2:2:2:2:fixed", "-crf 24"),
            ("unsharp=5:5:2,noise=c0s=30", "-crf 30"),
        ]:
            result = self.result("a.y4m", self.through("a.y4m", chain, "b.mp4", coding))
            self.assertEqual(result["conversions"], [], chain)

    def test_a_pan_that_is_out_of_step_is_not_taken_for_a_shift(self):
        pan = self.through(
            "a.y4m", "trim=end_frame=1,loop=39:1,setpts=N/25/TB,crop=120:96:n:0:exact=1", "pan.y4m", ""
        )
        late = self.through(pan, "trim=start_frame=3,setpts=N/25/TB", "late.mp4", "-crf 20")
        for pair in [(pan, late), (late, pan)]:
            self.assertEqual(
                self.result(*pair)["conversions"], ["paired by its pictures, which its times do not match"]
            )

    def test_edges_and_the_start_are_found_together(self):
        still = "trim=end_frame=1,loop=59:1,setpts=N/25/TB"
        cameras = {
            "zoom": "scale=1280:768,zoompan=z=1+on/500:x=(iw-iw/zoom)/2:y=(ih-ih/zoom)/2:d=1:s=160x96",
            "tilt": "scale=640:480,crop=640:384:0:n:exact=1,scale=160:96",
        }
        for name, camera in cameras.items():
            whole = self.through("a.y4m", f"{still},{camera},setsar=1", f"{name}.y4m", "")
            late = self.through(whole, "trim=start_frame=12,setpts=N/25/TB", f"{name}-late.y4m", "")
            for edges in ("crop=160:92", "pad=160:100:0:2"):
                for source, shown, offset in [(whole, late, "-12"), (late, whole, "12")]:
                    with self.subTest(name=name, edges=edges, offset=offset):
                        encode = self.through(shown, edges, "b.mp4", "-crf 16")
                        expected = self.result(source, encode, "--offset", offset)
                        self.assert_same_scores(self.result(source, encode), expected)

    def test_a_fast_scaler_does_not_pad(self):
        source = self.through("a.y4m", "scale=640:384", "large.y4m", "")
        rung = self.through(source, "scale=160:96:flags=fast_bilinear", "b.mp4")
        self.assertEqual(self.result(source, rung)["conversions"], ["scaled from 160x96"])

    def test_edges_are_found_behind_a_leader(self):
        source = self.scene("leader.y4m", [*range(100, 120), *range(48)])
        self.scene("b.y4m", range(48))
        for size in ("156x94", "160x92"):
            encode = self.through("b.y4m", f"crop={size.replace('x', ':')}:0:2", "b.mp4")
            result = self.result(source, encode)
            self.assertEqual(result["conversions"][0], f"reference cropped from 160x96 to {size} at 0,2")
            self.assertGreater(result["pooled"]["psnr_y"]["min"], 26)

    def test_a_tag_that_was_applied_or_ignored(self):
        movie = self.read(self.through("a.y4m", "null", "a.mp4", "-qp 0"))
        tagged = self.write(
            "a.mp4", with_box(movie, struct.pack(">I4s8i", 40, b"clap", 152, 1, 72, 1, 0, 1, 0, 1))
        )
        tag = "reference cropped from 160x96 to 152x72 at 4,12 by its tag"
        self.assert_finds("crop=152:72", [tag], source=tagged)
        self.assert_finds("null", [tag, "cropped from 160x96 to 152x72 at 4,12"], source=tagged)
        scaled = ["cropped from 240x144 to 228x108 at 6,18", "scaled from 228x108"]
        self.assert_finds("scale=240:144", [tag, *scaled], source=tagged)

    def test_a_larger_cut_needs_crop_which_finds_it(self):
        for chain, conversions in [
            ("crop=160:64:0:6", ["reference cropped from 160x96 to 160x64 at 0,6"]),
            ("crop=140:84:14:2", ["reference cropped from 160x96 to 140x84 at 14,2"]),
            ("crop=80:64:62:20", ["reference cropped from 160x96 to 80x64 at 62,20"]),
            ("scale=120:72,pad=160:72:30:0", ["cropped from 160x72 to 120x72 at 30,0", "scaled from 120x72"]),
        ]:
            self.assert_finds(chain, conversions, "--crop")
            self.assert_refused(1, ["b.mp4", "--crop"], "score", "a.y4m", "b.mp4", *FEATURES)

    def test_rectangles_are_taken_as_given(self):
        given = "--reference-crop", "64x48+10+20", "--distorted-crop", "64x48+4+20"
        steps = ["reference cropped from 160x96 to 64x48 at 10,20", "cropped from 100x96 to 64x48 at 4,20"]
        self.assert_finds("crop=100:96:6:0", steps, *given)
        for status, words, value in [
            (1, "does not lie within", "64x48+100+0"),
            (1, "aspect", "160x48+0+0"),
            *((2, "WIDTHxHEIGHT", bad) for bad in ("64x48", "0x48+0+0", "64x48+-2+0", "64x48+0+0+")),
        ]:
            self.assert_refused(
                status, [words], "score", "a.y4m", "a.y4m", *FEATURES, "--reference-crop", value
            )

    def test_pictures_that_tell_nothing_leave_the_sizes_to_decide(self):
        flat = self.ffmpeg("-f lavfi -i color=gray:160x96 -frames 4 -pix_fmt yuv420p", "flat.y4m")
        self.assert_refused(
            1, ["aspect"], "score", flat, self.through(flat, "crop=160:94", "b.mp4"), *FEATURES
        )
        result = self.result(flat, self.through(flat, "crop=156:94", "b.mp4"))
        self.assertEqual(result["conversions"], ["scaled from 156x94"])
