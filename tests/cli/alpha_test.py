import still_files as files
from still_files import StillTest, each, photo, png, tiff


def cut_out(rows, hidden=None):
    """Transparent on the left and opaque on the right, with a slope between."""

    def change(pixel, x, _y):
        alpha = min(max(4 * (x - 32), 0), 255)
        return (*(hidden if hidden and alpha == 0 else pixel), alpha)

    return each(rows, change)


def over(rows, grey):
    """What is seen, at 16 bits."""
    return each(
        rows, lambda p, _x, _y: tuple(round(257 * (v * p[-1] / 255 + grey * (255 - p[-1]))) for v in p[:-1])
    )


class Alpha(StillTest):
    def setUp(self):
        super().setUp()
        self.write("cut.png", png(cut_out(photo())))

    def seen(self, reference, distorted, grey):
        return self.scores(
            self.write("x.png", png(over(reference, grey), 16)),
            self.write("y.png", png(over(distorted, grey), 16)),
        )

    def test_hidden_pixels_do_not_count(self):
        self.write("other.png", png(cut_out(photo(), hidden=(255, 0, 255))))
        for name in [
            "other.png",
            self.ffmpeg("-i other.png -lossless 1", "b.webp"),
            self.ffmpeg("-i other.png", "b.tif"),
            self.tool("avifenc -s 10 -l other.png b.avif"),
        ]:
            with self.subTest(name):
                self.assert_equal_pictures("cut.png", name)
        self.assertIn("seen over grey through its alpha", self.result("cut.png", "other.png")["conversions"])

    def test_ssimulacra2_takes_the_worse_of_two_backdrops_and_the_rest_mid_grey(self):
        # The lost alpha of a dark picture shows most over light grey, and that of a light one over dark grey.
        for offset in (0, 190):
            with self.subTest(offset):
                reference = cut_out(
                    each(photo(), lambda p, _x, _y, add=offset: tuple(v // 4 + add for v in p))
                )
                distorted = each(reference, lambda p, _x, _y: (*p[:3], p[3] // 32 * 32))
                scores = self.scores(self.write("r.png", png(reference)), self.write("d.png", png(distorted)))
                dark, mid, light = (self.seen(reference, distorted, grey) for grey in (0.1, 0.5, 0.9))
                self.assertEqual(dark["ssimulacra2"] < light["ssimulacra2"], offset > 0)
                self.assertAlmostEqual(
                    scores["ssimulacra2"], min(dark["ssimulacra2"], light["ssimulacra2"]), delta=0.01
                )
                self.assertAlmostEqual(scores["psnr_y"], mid["psnr_y"], delta=0.3)

    def test_alpha_that_only_the_encode_has_is_over_mid_grey(self):
        opaque = each(photo(), lambda pixel, _x, _y: (*pixel, 255))
        expected = self.seen(opaque, cut_out(photo()), 0.5)["ssimulacra2"]
        self.assertAlmostEqual(self.scores("a.png", "cut.png")["ssimulacra2"], expected, delta=0.01)

    def test_a_lost_alpha_counts(self):
        self.assertLess(self.scores("cut.png", "a.png")["psnr_y"], 25)

    def test_an_opaque_alpha_is_none(self):
        self.write("b.png", png(each(photo(), lambda pixel, _x, _y: (*pixel, 255))))
        self.assertEqual(
            self.result("a.png", "b.png")["conversions"], self.result("a.png", "a.png")["conversions"]
        )

    def test_a_further_channel_of_a_tiff_need_not_be_alpha(self):
        self.assert_equal_pictures("a.png", self.write("b.tif", tiff(cut_out(photo()), t338=0)))

    def test_coded_and_premultiplied_alpha(self):
        multiplied = each(cut_out(photo()), lambda p, _x, _y: (*(round(v * p[3] / 255) for v in p[:3]), p[3]))
        for name in [
            self.write("b.tif", tiff(multiplied, t338=1)),
            self.tool("avifenc -s 10 --min 0 --max 0 -d 10 --premultiply cut.png b.avif"),
            self.tool("avifenc -s 10 --min 0 --max 0 -y 420 cut.png c.avif"),
            self.tool("heif-enc -q 100 cut.png -o b.heic"),
        ]:
            with self.subTest(name):
                self.assert_close_pictures("cut.png", name, 45, 85)

    def test_grey_and_palette_pictures_have_alpha_too(self):
        rows = each(photo(), lambda pixel, x, _y: (pixel[0] // 2, 255 * (x // 16 % 2)))
        self.write("grey.png", png(rows))
        self.write(
            "rgb.png", png(each(rows, lambda pixel, _x, _y: (pixel[0] * pixel[1] // 255,) * 3 + pixel[1:]))
        )
        self.assertEqual(self.scores("grey.png", "rgb.png")["ssimulacra2"], 100)
        indices = png(
            each(rows, lambda pixel, _x, _y: (pixel[0] if pixel[1] else 255,)),
            kind=3,
            PLTE=bytes(i // 3 for i in range(768)),
            tRNS=b"\xff" * 255 + b"\0",
        )
        self.assert_equal_pictures("rgb.png", self.write("palette.png", indices))

    def test_alpha_follows_a_crop_and_a_turn(self):
        self.write("turned.png", png(cut_out(photo()), eXIf=files.exif(6)))
        self.assert_equal_pictures(self.ffmpeg("-i cut.png -vf transpose=1", "shown.png"), "turned.png")
        self.ffmpeg("-i cut.png -vf crop=96:128", "narrow.png")
        self.assertEqual(self.scores("cut.png", "narrow.png", "--crop")["ssimulacra2"], 100)

    def test_each_frame_of_a_sequence_has_its_own(self):
        for i, (reference, distorted) in enumerate(
            [(cut_out, cut_out), (list, cut_out), (cut_out, list)] * 2
        ):
            self.write(f"r{i}.png", png(reference(photo(i))))
            self.write(f"d{i}.png", png(distorted(photo(i, 9))))
        alone = [self.scores(f"r{i}.png", f"d{i}.png")["ssimulacra2"] for i in range(6)]
        for step in (1, 2):
            flags = ["--metric", "ssimulacra2", "--subsample", str(step), "--offset", "0", "--pair", "order"]
            self.assertEqual(
                self.result("r%d.png", "d%d.png", *flags)["per_frame"]["ssimulacra2"], alone[::step]
            )

    def test_a_video_is_seen_as_its_stills_are(self):
        self.write("other.png", png(cut_out(photo(0, 9), hidden=(255, 0, 255))))
        expected = self.scores("cut.png", "other.png")
        for codec in ("png", "qtrle"):
            with self.subTest(codec):
                videos = [self.ffmpeg(f"-i {n}.png -c:v {codec}", f"{n}.mov") for n in ("cut", "other")]
                scores = self.scores(*videos)
                self.assertEqual(scores["psnr_y"], expected["psnr_y"])
                # A video keeps its 8 bits, where a still's blend has 16.
                self.assertAlmostEqual(scores["ssimulacra2"], expected["ssimulacra2"], delta=0.2)

    def test_a_video_s_hidden_pixels_do_not_count(self):
        self.write("other.png", png(cut_out(photo(), hidden=(255, 0, 255))))
        for name, codec in [
            ("b.mov", "-c:v prores_ks -pix_fmt yuva444p10le"),
            ("b.mkv", "-c:v ffv1 -pix_fmt yuva422p"),
            ("b.y4m", "-strict -1 -pix_fmt yuva444p"),
            ("9.webm", "-c:v libvpx-vp9 -lossless 1 -pix_fmt yuva420p"),
            ("8.webm", "-c:v libvpx -qmin 0 -qmax 4 -crf 4 -auto-alt-ref 0 -pix_fmt yuva420p"),
        ]:
            with self.subTest(name):
                result = self.result("cut.png", self.ffmpeg(f"-i other.png {codec}", name))
                self.assertGreater(result["per_frame"]["psnr_y"][0], 45)
                self.assertGreater(result["per_frame"]["psnr_cb"][0], 38)
                self.assertEqual(result["warnings"], [])

    def test_a_video_s_alpha_follows_its_turn(self):
        self.ffmpeg("-i cut.png -c:v copy", "cut.mov")
        turned = self.ffmpeg("-i cut.mov -c:v copy -metadata:s:v rotate=90", "turned.mov")
        self.assert_equal_pictures(self.ffmpeg("-i turned.mov", "shown.png"), turned)

    def test_a_video_s_alpha_is_deinterlaced_with_it(self):
        self.write("other.png", png(cut_out(photo(), hidden=(255, 0, 255))))
        videos = [self.ffmpeg(f"-loop 1 -i {n}.png -frames 3 -c:v png", f"{n}.mov") for n in ("cut", "other")]
        self.assertGreater(self.result(*videos, "--fields", "frame")["pooled"]["psnr_y"]["min"], 35)

    def test_a_video_s_lost_alpha_counts_and_is_named(self):
        result = self.result(*(self.ffmpeg(f"-i {n}.png -c:v copy", f"{n}.mov") for n in ("cut", "a")))
        self.assertLess(result["per_frame"]["psnr_y"][0], 25)
        self.assert_warns(result, "lost alpha")

    def test_padding_and_an_alpha_that_was_deepened_by_a_shift_hide_nothing(self):
        self.write("zero.png", png(each(photo(), lambda pixel, _x, _y: (*pixel, 0))))
        self.assert_equal_pictures("a.png", self.ffmpeg("-i zero.png -c:v rawvideo -pix_fmt bgra", "b.avi"))
        deep = self.ffmpeg(
            "-i a.png -vf format=yuva444p16le,lutyuv=y=val:u=val:v=val:a=65280 -c:v ffv1", "b.mkv"
        )
        self.assertNotIn("seen over grey through its alpha", self.result("a.png", deep)["conversions"])
