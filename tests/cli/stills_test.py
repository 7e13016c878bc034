import os
import struct
from unittest import mock

import still_files as files
from program import FEATURES
from still_files import StillTest, each, photo, png, recoded, tiff

# What FFmpeg must do to show a picture that has each of Exif's orientations.
TURNS = {
    2: "hflip",
    3: "hflip,vflip",
    4: "vflip",
    5: "transpose=0",
    6: "transpose=1",
    7: "transpose=3",
    8: "transpose=2",
}


def grey():
    return each(photo(), lambda pixel, _x, _y: pixel[:1])


class Levels(StillTest):
    def test_grey_runs_from_0_to_255_in_every_format(self):
        self.write("grey.png", png(grey()))
        self.write("rgb.png", png(each(grey(), lambda pixel, _x, _y: pixel * 3)))
        for name in ("grey.tif", "grey.pgm", "grey.bmp", "rgb.png"):
            with self.subTest(name):
                self.assert_equal_pictures(
                    "grey.png", name if name == "rgb.png" else self.ffmpeg("-i grey.png", name)
                )
        self.assert_close_pictures("grey.png", self.ffmpeg("-i grey.png -q 1 -qmin 1", "grey.jpg"), 48, 88)

    def test_16_bits_of_a_picture_equal_its_8(self):
        deep = each(photo(), lambda pixel, _x, _y: tuple(257 * value for value in pixel))
        self.assert_equal_pictures("a.png", self.write("b.png", png(deep, 16)))

    def test_one_bit_is_black_or_white(self):
        rows = each(photo(width=125), lambda pixel, _x, _y: (pixel[0] // 20 % 2 * 255,))
        self.write("eight.png", png(rows))
        for kind, name in [("monob", "one.png"), ("monow", "one.pbm"), ("monow", "one.tif")]:
            with self.subTest(name):
                self.assert_equal_pictures(self.ffmpeg(f"-i eight.png -pix_fmt {kind}", name), "eight.png")


class Light(StillTest):
    def test_each_way_to_state_other_light_is_followed(self):
        adobe = recoded(photo(), lambda light: light ** (256 / 563), files.TO_ADOBE)
        p3 = recoded(photo(), files.srgb_signal, files.TO_P3)
        root = recoded(photo(), lambda light: light**0.5)
        squares = files.tabulated(*(round(65535 * (i / 1023) ** 2) for i in range(1024)))
        chromaticities = struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
        for rows, chunks in [
            (recoded(photo(), lambda light: light), {"gAMA": struct.pack(">I", 100000)}),
            (root, {"gAMA": struct.pack(">I", 50000)}),
            (adobe, {"gAMA": struct.pack(">I", 45471), "cHRM": chromaticities}),
            (p3, {"cICP": bytes([12, 13, 0, 1]), "gAMA": struct.pack(">I", 100000)}),
            (adobe, {"iCCP": files.iccp(files.profile(files.ADOBE, files.tabulated(563)))}),
            (p3, {"iCCP": files.iccp(files.profile(files.P3, files.SRGB_CURVE))}),
            (root, {"iCCP": files.iccp(files.profile(files.SRGB, squares))}),
            (root, {"iCCP": files.iccp(files.profile(files.SRGB, files.parametric(2, 2, 1, 0, 0)))}),
        ]:
            with self.subTest(chunks=str(chunks)[:80]):
                self.write("tagged.png", png(rows, 16, **chunks))
                self.assert_close_pictures("a.png", "tagged.png")
                self.assert_close_pictures("tagged.png", "a.png")
                self.assert_other_pictures("tagged.png", self.write("stripped.png", png(rows, 16)))

    def test_colours_outside_srgb_count_on_every_fabric(self):
        tag = files.iccp(files.profile(files.ADOBE, files.tabulated(563)))
        # sRGB would clip all these greens to one.
        self.write("flat.png", png(each(photo(), lambda _pixel, _x, _y: (0, 200, 0)), iCCP=tag))
        self.write(
            "blocks.png", png(each(photo(), lambda _pixel, x, _y: (x // 8 % 2 * 100, 200, 0)), iCCP=tag)
        )
        results = [
            self.score("flat.png", "blocks.png", "--metric", "ssimulacra2", "--fabric", fabric)["results"][0]
            for fabric in ("reference", "cpu", "emulator")
        ]
        self.assertEqual(len({result["digest"] for result in results}), 1)
        self.assertLess(results[0]["pooled"]["ssimulacra2"]["min"], 60)

    def test_a_video_s_tags_do_not_make_it_a_still(self):
        self.write("b.png", png(photo(0, 9)))
        for layout in ("yuv444p", "gbrp"):
            scores = [
                self.scores(
                    *(self.ffmpeg(f"-i {n}.png -pix_fmt {layout} {tags} -c:v ffv1", f"{n}.mkv") for n in "ab")
                )
                for tags in ("", "-color_trc iec61966-2-1 -color_primaries smpte432")
            ]
            self.assertEqual(scores[0], scores[1])

    def test_a_grey_profile_is_followed(self):
        rows = each(grey(), lambda pixel, _x, _y: (round(65535 * files.srgb_light(pixel[0] / 255) ** 0.5),))
        tag = files.iccp(files.profile([], files.parametric(0, 2), b"GRAY"))
        self.assert_close_pictures(
            self.write("grey.png", png(grey())), self.write("b.png", png(rows, 16, iCCP=tag))
        )

    def test_what_writers_put_for_srgb_converts_nothing(self):
        points = (round(65535 * files.srgb_light(i / 25)) for i in range(26))
        for chunks in [
            {"gAMA": struct.pack(">I", 45455)},
            {"gAMA": struct.pack(">I", 50994)},
            {"sRGB": b"\0", "gAMA": struct.pack(">I", 100000)},
            {"cICP": bytes([1, 1, 0, 1])},
            {"cHRM": bytes(32)},
            {"iCCP": files.iccp(files.profile(files.SRGB, files.SRGB_CURVE))},
            {"iCCP": files.iccp(files.profile(files.SRGB, files.tabulated(*points)))},
        ]:
            with self.subTest(chunks=str(chunks)[:80]):
                self.assert_equal_pictures("a.png", self.write("b.png", png(photo(), **chunks)))

    def test_a_profile_counts_in_jpeg_avif_and_heic(self):
        plain = self.read(self.ffmpeg("-i a.png -q 1 -qmin 1 -pix_fmt yuvj444p", "a.jpg"))
        for wide in (
            files.profile(files.ADOBE, files.tabulated(563)),
            files.profile(files.P3, files.SRGB_CURVE),
        ):
            self.write("wide.png", png(photo(), iCCP=files.iccp(wide)))
            for name in [
                self.write("wide.jpg", files.with_segment(plain, 0xE2, b"ICC_PROFILE\0\1\1" + wide)),
                self.tool("avifenc -s 10 -l wide.png wide.avif"),
                self.tool("heif-enc -q 100 -p chroma=444 wide.png -o wide.heic"),
            ]:
                with self.subTest(name):
                    self.assert_close_pictures("wide.png", name, 47, 85)
                    self.assert_other_pictures("a.png", name)
        self.write("p3.png", png(recoded(photo(), files.srgb_signal, files.TO_P3), 16, iCCP=files.iccp(wide)))
        self.assert_close_pictures("p3.png", "a.jpg", 47, 85)

    def test_other_profiles_are_refused_by_name(self):
        for data, words in [
            (files.profile([], None), ['"Sample" is made of look-up tables']),
            (files.profile([], None, b"CMYK"), ['"Sample" is for CMYK']),
            (files.profile([], None, b"\xffXYZ"), [r'"Sample" is for \xffXYZ']),
            (
                files.profile(files.SRGB, b"curv" + struct.pack(">4xI", 9999)),
                ["profile is damaged", "cut short"],
            ),
            (files.profile([(1, 1, 1)] * 3, files.SRGB_CURVE), ["profile is damaged", "colorants"]),
            (bytes(200), ["profile is damaged"]),
        ]:
            self.write("b.png", png(photo(), iCCP=files.iccp(data)))
            self.assert_refused(1, ["b.png", *words], "score", "a.png", "b.png", *FEATURES)


class Formats(StillTest):
    def test_exif_turns_jpeg_png_and_tiff(self):
        rows = photo(width=127, height=115)
        self.write("odd.png", png(rows))
        jpeg = self.read(self.ffmpeg("-i odd.png -q 1 -qmin 1 -pix_fmt yuvj420p", "odd.jpg"))
        upright = self.scores("odd.png", "odd.jpg")
        for code, chain in TURNS.items():
            with self.subTest(code):
                shown = self.ffmpeg(f"-i odd.png -vf {chain}", "shown.png")
                self.write("b.png", png(rows, eXIf=files.exif(code)))
                self.write("b.tif", tiff(rows, t274=code))
                self.write("b.jpg", files.with_segment(jpeg, 0xE1, b"Exif\0\0" + files.exif(code)))
                results = self.score(shown, "b.png", "b.tif", "b.jpg")["results"]
                psnr = [result["pooled"]["psnr_y"]["min"] for result in results]
                self.assertEqual(psnr[:2], [60, 60])
                self.assertAlmostEqual(psnr[2], upright["psnr_y"], delta=0.5)

    def test_avif_is_joined_cropped_and_turned(self):
        for flags, chain in [
            ("--grid 2x2", "null"),
            ("--irot 1", "transpose=2"),
            ("--irot 2 --imir 0", "hflip"),
            ("--irot 3 --imir 1", "transpose=0"),
            ("--grid 2x1 --crop 3,5,120,115 --irot 3", "crop=120:115:3:5,transpose=1"),
        ]:
            with self.subTest(flags):
                self.tool(f"avifenc -s 10 -l {flags} a.png b.avif")
                self.assert_equal_pictures(self.ffmpeg(f"-i a.png -vf {chain}", "shown.png"), "b.avif")

    def test_avif_gives_its_coded_planes(self):
        for kind in ("420 -r full", "422 -d 10 -r limited", "444 -d 12"):
            self.tool(f"avifenc -s 10 -y {kind} a.png b.avif")
            self.assert_close_pictures("a.png", "b.avif", 35, 70)
            result = self.result("b.avif", self.ffmpeg("-i b.avif -strict -1", "b.y4m"))
            self.assertGreaterEqual(result["pooled"]["psnr_y"]["min"], 60)
            self.assertEqual(result["pooled"]["psnr_y"], result["pooled"]["psnr_cb"])

    def test_heic_is_cropped_and_turned(self):
        self.write("odd.png", png(photo(width=127, height=115)))
        self.assert_close_pictures("odd.png", self.tool("heif-enc -q 100 odd.png -o b.heic"), 40, 80)
        # The writer has no flag for a turn, so the box that lists the depths becomes one.
        upright = self.read(self.tool("heif-enc -q 100 a.png -o c.heic"))
        self.write("c.heic", upright.replace(b"pixi\0", b"irot\3"))
        self.assert_close_pictures(self.ffmpeg("-i a.png -vf transpose=1", "shown.png"), "c.heic", 40, 80)

    def test_a_cut_still_is_refused(self):
        names = [
            self.ffmpeg("-i a.png", name) for name in ("b.png", "b.jpg", "b.webp", "b.tif", "b.bmp", "b.ppm")
        ]
        for name in [*names, self.tool("avifenc -s 10 a.png b.avif"), self.tool("heif-enc a.png -o b.heic")]:
            with self.subTest(name):
                whole = self.read(name)
                self.write(name, whole[: len(whole) * 3 // 4])
                self.assert_refused(1, [name, "truncated"], "score", "a.png", name, *FEATURES)

    def test_a_tiff_that_ffmpeg_misreads_is_refused(self):
        for tags, kind in [({"t259": 7}, "JPEG inside TIFF"), ({"t322": 16}, "a TIFF of tiles")]:
            self.write("b.tif", tiff(photo(), **tags))
            self.assert_refused(1, ["b.tif: " + kind], "score", "a.png", "b.tif", *FEATURES)

    def test_frames_that_were_saved_as_stills_are_still_the_video(self):
        for tags in (
            "",
            "-color_trc bt709 -color_primaries bt709",
            "-color_trc smpte170m -color_primaries smpte170m",
        ):
            video = self.ffmpeg(f"-i a.png -pix_fmt yuv444p -colorspace smpte170m {tags} -c:v ffv1", "a.mkv")
            for name in (self.ffmpeg("-i a.mkv -q 1 -qmin 1", "b.jpg"), self.ffmpeg("-i a.mkv", "b.png")):
                with self.subTest(tags=tags, name=name):
                    self.assert_close_pictures(video, name, 45, 80)
                    self.assert_close_pictures(name, video, 45, 80)

    def test_what_follows_a_jpeg_is_no_frame(self):
        jpeg = self.read(self.ffmpeg("-i a.png", "b.jpg"))
        gain_map = self.read(self.ffmpeg("-i a.png -s 32x32", "map.jpg"))
        self.assert_warns(self.result("a.png", self.write("b.jpg", jpeg + gain_map)))

    def test_a_pipe_may_hold_several_stills(self):
        pictures = [self.write(f"{i}.png", png(photo(i))) for i in range(3)]
        piped = self.result("%d.png", "-", input=b"".join(map(self.read, pictures)))
        self.assertEqual(piped["per_frame"]["psnr_y"], [60] * 3)
        avif = self.read(self.tool("avifenc -s 10 -l a.png b.avif"))
        self.assertEqual(self.result("a.png", "-", input=avif)["per_frame"]["psnr_y"], [60])

    def test_animations_are_videos(self):
        for i in range(3):
            self.write(f"{i}.png", png(photo(i)))
        for name in (
            self.ffmpeg("-i %d.png -f apng", "b.png"),
            self.tool("avifenc -s 10 -l 0.png 1.png 2.png b.avif"),
        ):
            self.assertEqual(
                [psnr > 35 for psnr in self.result("%d.png", name)["per_frame"]["psnr_y"]], [True] * 3
            )

    def test_a_missing_library_is_named(self):
        for library in ("libavif.so.15", "libavif.so.16", "libheif.so.1"):
            self.write(library, b"")
        avif, heic = self.tool("avifenc -s 10 a.png b.avif"), self.tool("heif-enc a.png -o b.heic")
        with mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(self.folder)):
            for name, library in [(avif, "libavif"), (heic, "libheif")]:
                self.assert_refused(
                    1, [f"needs {library}", "missing or too old"], "score", name, name, *FEATURES
                )
