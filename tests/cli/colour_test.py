"""Colour tags: what is converted, what the pictures choose, and what is refused."""

import json
import os
import struct
import subprocess
import threading
import unittest

from clips import ClipTest, with_box
from packages import PackageTest
from program import FEATURES

BT709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv"
BT601 = "-colorspace smpte170m -color_range tv"
PQ = "-colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084 -color_range tv"
HLG = PQ.replace("smpte2084", "arib-std-b67")
TO_601 = "colormatrix=bt709:bt601"
LOSSLESS = "-c:v libx264 -qp 0"
LOSSY = "-c:v libx264 -crf 30"
# Colours that stay inside every gamut, with detail in their chroma.
SCENE = "testsrc2=s=192x108:r=25,format=yuv444p,gblur=sigma=1,eq=saturation=0.5:contrast=0.7,format=yuv420p"
UNTAG = "setparams=colorspace=unknown:color_primaries=unknown:color_trc=unknown:range=unknown"
HAS_ZSCALE = (
    " zscale " in subprocess.run(["ffmpeg", "-filters"], capture_output=True, text=True, check=False).stdout
)


class ColourTest(ClipTest):
    def setUp(self):
        super().setUp()
        self.ffmpeg(f"-f lavfi -i {SCENE},{UNTAG} -frames 6", "a.y4m")

    def made(self, name, chain="null", tags="", codec=LOSSLESS, source="a.y4m"):
        return self.ffmpeg(f"-i {source} -vf {chain},{UNTAG} {codec} {tags} -strict -1", name)

    def assert_matches(self, result, least, *steps, series="psnr_y"):
        self.assertGreaterEqual(result["pooled"][series]["min"], least)
        self.assertEqual((result["conversions"], result["warnings"]), (list(steps), []))

    def assert_not_scored(self, words, *arguments):
        self.assert_refused(1, words, "score", *arguments, *FEATURES)


class Tagged(ColourTest):
    def test_a_matrix_is_converted_alike_on_every_fabric(self):
        pair = self.made("709.mp4", tags=BT709), self.made("601.mp4", TO_601, BT601)
        result = self.result(*pair)
        self.assert_matches(result, 48, "converted from BT.601 Y'CbCr to BT.709 Y'CbCr")
        for fabric in ("reference", "emulator"):
            self.assert_same_scores(self.score(*pair, "--fabric", fabric)["results"][0], result)
        self.assert_not_scored(["--strict", "BT.601"], *pair, "--strict")
        self.assertLess(self.result(*pair, "--distorted-matrix", "bt709")["pooled"]["psnr_y"]["min"], 40)

    def test_a_wrong_tag_is_followed_as_a_player_would(self):
        result = self.result(self.made("709.mp4", tags=BT709), self.made("601.mp4", tags=BT601))
        self.assertLess(result["pooled"]["psnr_y"]["max"], 40)

    def test_a_metric_of_luma_alone_gets_the_chroma_that_conversion_needs(self):
        pair = "a.y4m", self.made("601.y4m", TO_601, codec="")
        tags = "--reference-matrix", "bt709", "--distorted-matrix", "bt601"
        expected = self.result(*pair, *tags)["per_frame"]["psnr_y"]
        for name in (pair[1], "-"):
            arguments = "score", pair[0], name, *tags, "--metric=psnr=enable_chroma=false", "--json", "-"
            report = json.loads(self.isobit(*arguments, input=self.read(pair[1])).stdout)
            self.assertEqual(report["results"][0]["per_frame"]["psnr_y"], expected)

    @unittest.skipUnless(HAS_ZSCALE, "needs FFmpeg's zscale")
    def test_primaries_are_converted(self):
        tags = "-colorspace bt2020nc -color_primaries bt2020 -color_trc bt2020-10"
        deep = self.made("709.mp4", "format=yuv444p10le", BT709)
        wide = self.made("2020.mp4", "zscale=p=2020:m=2020_ncl", tags, source=deep)
        steps = "BT.2020 Y'CbCr to BT.709 Y'CbCr", "BT.2020 primaries to BT.709 primaries"
        result = self.result(deep, wide)
        self.assert_matches(result, 48, *(f"converted from {step}" for step in steps), series="psnr_cr")

    @unittest.skipUnless(HAS_ZSCALE, "needs FFmpeg's zscale")
    def test_pq_and_hlg_meet(self):
        grey = self.made("hlg.mp4", "hue=s=0,format=yuv420p10le", HLG)
        pq = self.made("pq.mp4", "zscale=t=smpte2084:npl=1000", PQ, source=grey)
        self.assert_matches(self.result(grey, pq), 55, "converted from PQ to HLG")
        self.assert_matches(self.result(pq, grey), 55, "converted from HLG to PQ")
        untagged = self.made("pq.y4m", codec="", source=pq)
        self.assert_not_scored(["--reference-transfer"], untagged, grey)
        stated = self.result(untagged, grey, "--reference-transfer", "pq")
        self.assert_matches(stated, 55, "converted from HLG to PQ")

    def test_hdr_against_sdr_is_refused(self):
        sdr, hdr = self.made("sdr.mp4", tags=BT709), self.made("hdr.mp4", tags=PQ)
        self.assert_not_scored([sdr, "HDR (PQ)", "SDR"], hdr, sdr)
        self.assert_not_scored([hdr, "HDR (PQ)", "SDR"], sdr, hdr)
        self.assert_matches(self.result(hdr, hdr), 60)
        self.assert_matches(self.result("a.y4m", hdr), 60)
        self.assert_not_scored(["SDR"], "a.y4m", hdr, "--metric", "ssimulacra2")

    def test_a_stream_may_not_turn_from_sdr_to_hdr(self):
        parts = [self.read(self.made("part.h264", tags=tags)) for tags in (BT709, PQ)]
        joined = self.write("joined.h264", b"".join(parts))
        self.assert_not_scored([joined, "frame 6", "PQ"], self.write("sdr.h264", parts[0] * 2), joined)

    def test_what_cannot_be_converted_is_refused_by_name_unless_both_have_it(self):
        plain = self.made("709.mp4", tags=BT709)
        for space, name, word in [
            ("ycgco", "YCgCo", "ycgco"),
            ("bt2020c", "constant luminance", "bt2020-constant"),
        ]:
            odd = self.made("odd.mp4", tags=f"-colorspace {space}")
            for reference in (plain, "a.y4m"):
                self.assert_not_scored([odd, name], reference, odd)
            self.assert_matches(self.result(odd, odd), 60)
            self.assert_matches(self.result("a.y4m", odd, "--reference-matrix", word), 60)
            self.assert_not_scored([name], odd, odd, "--metric", "ssimulacra2")

    def test_dolby_vision_profile_5_is_refused(self):
        hdr = self.made("hdr.mp4", tags=PQ)
        for profile, is_refused in [(5, True), (8, False)]:
            record = struct.pack(
                ">I4sBBHB19x", 32, b"dvcC", 1, 0, profile << 9 | 1 << 3 | 5, 0 if is_refused else 16
            )
            dolby = self.write("dolby.mp4", with_box(self.read(hdr), record))
            if is_refused:
                self.assert_not_scored([dolby, "Dolby Vision profile 5"], hdr, dolby)
            else:
                self.assert_matches(self.result(hdr, dolby), 60)


class Chosen(ColourTest):
    @unittest.skipUnless(HAS_ZSCALE, "FFmpeg has no zscale")
    def test_untagged_hdr_is_refused_against_sdr_and_a_wrong_range_is_not(self):
        sdr = self.made("sdr.mp4", tags=BT709, codec=LOSSY)
        for transfer in ("smpte2084", "arib-std-b67"):
            chain = f"zscale=min=709:pin=709:tin=709:m=2020_ncl:p=2020:t={transfer}:npl=203,format=yuv420p10"
            hdr = self.made("hdr.y4m", chain, codec="")
            with self.subTest(transfer):
                self.assert_not_scored(["the reference is HDR", "--reference-transfer sdr"], hdr, sdr)
                self.assert_not_scored(["it is HDR", "--distorted-transfer sdr"], sdr, hdr)
                self.assertLess(
                    self.result(hdr, sdr, "--reference-transfer=sdr")["pooled"]["psnr_y"]["max"], 35
                )
        deep = self.made("deep.y4m", "format=yuv420p10", codec="")
        stretched = self.made("stretched.mp4", "scale=in_range=tv:out_range=pc", BT709)
        self.assertLess(self.result(deep, stretched)["pooled"]["psnr_y"]["max"], 45)
        self.assert_matches(self.result(deep, sdr), 35, "shifted from 8 to 10 bits")

    def test_a_tag_on_one_side_converts_nothing_whatever_the_quality(self):
        for crf in (0, 30, 51):
            codec = f"-c:v libx264 -crf {crf}"
            expected = self.result("a.y4m", self.made("plain.mp4", codec=codec))
            for tags in (BT709, BT601, "-color_primaries smpte170m -color_trc iec61966-2-1"):
                result = self.result("a.y4m", self.made("tagged.mp4", tags=tags, codec=codec))
                self.assert_same_scores(result, expected)
                self.assertEqual(result["conversions"], [])

    def test_an_untagged_master_meets_a_converted_rung(self):
        tagged = self.made("709.mp4", tags=BT709)
        for crf in (20, 42):
            rung = self.made("601.mp4", TO_601, BT601, f"-c:v libx264 -crf {crf}")
            result = self.result("a.y4m", rung)
            self.assert_same_scores(result, self.result(tagged, rung))
            self.assertEqual(
                result["conversions"][0], "reference taken as BT.709 Y'CbCr, as the pictures show"
            )

    def test_motion_jpeg_need_not_have_the_matrix_that_jpeg_prescribes(self):
        master = self.made("709.mp4", tags=BT709)
        for chain, matrix in [("null", "bt709"), (TO_601, "bt601")]:
            encode = self.made("b.avi", chain, codec="-c:v mjpeg -q 2")
            self.assert_same_scores(
                self.result(master, encode), self.result(master, encode, "--distorted-matrix", matrix)
            )

    def test_unrelated_pictures_choose_nothing(self):
        other = self.made("other.mp4", "vflip,hflip", f"{BT601} -color_range pc")
        self.assertEqual(self.result("a.y4m", other)["conversions"], ["converted from full to limited range"])

    def test_rgb_meets_either_matrix(self):
        rgb = self.made("rgb.mkv", "format=gbrp", codec="-c:v ffv1")
        for matrix, name in [("bt601", "BT.601"), ("bt709", "BT.709")]:
            encode = self.made(
                "b.mp4", f"scale=out_color_matrix={matrix},format=yuv444p", codec=LOSSY, source=rgb
            )
            result = self.result(rgb, encode)
            self.assertIn(f"reference converted from RGB to {name} Y'CbCr", result["conversions"])
            self.assert_same_scores(result, self.result(rgb, encode, "--distorted-matrix", matrix))

    def test_the_choice_is_made_past_a_black_opening_for_every_range_and_for_pipes(self):
        late = self.made("late.y4m", "tpad=start=30", codec="")
        rung = self.made("601.ts", TO_601, BT601, LOSSY, source=late)
        whole = self.result(late, rung)
        self.assertIn("converted from BT.601 Y'CbCr to BT.709 Y'CbCr", whole["conversions"])
        self.assertEqual(self.result(late, rung, "--frames", "0:2")["conversions"], whole["conversions"])
        part = self.result(late, rung, "--frames", "33:35", "--threads", "1")
        self.assertEqual(part["per_frame"]["psnr_y"], whole["per_frame"]["psnr_y"][33:35])
        self.assert_same_scores(self.result("-", rung, input=self.read(late)), whole)
        self.assert_same_scores(self.result(late, "-", input=self.read(rung)), whole)

    def test_reading_one_pipe_ahead_does_not_starve_another_of_the_same_writer(self):
        late = self.read(self.made("late.y4m", "tpad=start=30", codec=""))
        names = ["r.fifo", "a.fifo", "b.fifo"]
        for name in names:
            os.mkfifo(self.folder / name)

        def write_in_turn():
            pipes = [(self.folder / name).open("wb", buffering=0) for name in names]
            for at in range(0, len(late), 4096):
                for pipe in pipes:
                    pipe.write(late[at : at + 4096])
            for pipe in pipes:
                pipe.close()

        threading.Thread(target=write_in_turn, daemon=True).start()
        for result in self.score(*names, "--distorted-matrix", "bt601", "--fabric", "cpu")["results"]:
            self.assert_matches(result, 60)

    def test_the_pictures_settle_a_container_against_its_bitstream(self):
        limited = self.made("limited.h264", tags=BT709)
        for chain, steps in [
            ("null", ["taken as full range, as its container says"]),
            ("scale=out_range=pc", None),
        ]:
            reference = self.made("full.y4m", chain, "-color_range pc", codec="")
            wrapped = self.ffmpeg(f"-i {limited} -c copy -color_range pc -movflags write_colr", "wrapped.mp4")
            self.assert_matches(
                self.result(reference, wrapped), 50, *steps or ["converted from limited to full range"]
            )

    def test_raw_video_may_be_in_full_range(self):
        full = self.made("full.mp4", tags="-color_range pc")
        raw = self.made("a.yuv", codec=""), full, "--width", "192", "--height", "108"
        self.assert_matches(self.result(*raw), 60, "reference taken as full range, as the pictures show")

    def test_an_untagged_encode_that_was_tone_mapped_is_refused(self):
        hdr = self.made("hdr.mp4", tags=PQ)
        self.assert_not_scored(
            ["tone mapping", "--distorted-transfer"], hdr, self.made("b.mp4", "eq=contrast=1.4")
        )
        self.assertEqual(
            self.result(hdr, self.made("b.mp4", codec="-c:v libx264 -crf 51"))["conversions"], []
        )

    @unittest.skipUnless(HAS_ZSCALE, "needs FFmpeg's zscale")
    def test_siting_is_heeded_if_the_scaler_did(self):
        master = self.made("master.mp4", tags=BT709)
        for place, word in [("left", "left"), ("center", "centre")]:
            options = "--reference-siting", word, "--distorted-siting", word
            chain = f"zscale=64:36:f=bicubic:cin={place}:c={place}"
            rung = self.made("rung.mp4", chain, f"{BT709} -chroma_sample_location left", source=master)
            result = self.result(master, rung)
            self.assert_same_scores(result, self.result(master, rung, *options))
            self.assertEqual(any("siting" in step for step in result["conversions"]), place == "left")

    def test_noise_that_a_shift_would_smooth_does_not_choose_a_siting(self):
        master = self.made("master.y4m", "scale=flags=neighbor,format=yuv422p", codec="")
        noisy = self.made("noisy.y4m", "noise=alls=40", codec="")
        self.assertEqual(self.result(master, noisy)["conversions"], ["chroma resampled from 4:2:0 to 4:2:2"])


class RawDepth(ColourTest):
    def test_ten_bits_read_as_eight_are_refused(self):
        size = "--width", "192", "--height", "108"
        deep = self.made("deep.yuv", "format=yuv420p10le", codec="")
        self.assert_not_scored([deep, "--bit-depth 10"], deep, deep, *size)
        self.assert_matches(self.result(deep, deep, *size, "--bit-depth", "10"), 60)
        stripes = self.write("stripes.yuv", b"\xff\0" * (96 * 108) + b"\x80" * (96 * 108))
        self.assert_matches(self.result(stripes, stripes, *size), 60)


class Packing(ColourTest, PackageTest):
    def test_pack_refuses_what_score_does(self):
        hdr, sdr = self.made("hdr.mp4", tags=PQ), self.made("sdr.mp4", tags=BT709, codec=LOSSY)
        self.assert_refused(
            1, [sdr, "HDR (PQ)"], "pack", "--source", hdr, "--floor", sdr, "--metric=psnr", "-o", "p"
        )
        self.assertFalse((self.folder / "p").exists())

    def test_its_refusals_name_no_option_that_it_lacks(self):
        hdr = self.made("hdr.mp4", tags=PQ)
        for floor in [
            self.made("sdr.mp4", tags=BT709),
            self.made("ycgco.mp4", tags=PQ.replace("bt2020nc", "ycgco")),
            self.made("mapped.mp4", "lutyuv=y=val*val/255"),
        ]:
            with self.subTest(floor):
                command = ["pack", "--source", hdr, "--floor", floor, "--metric=psnr", "-o", "p"]
                self.assert_refused(1, [floor, "in the file itself"], *command)

    def test_tags_that_the_index_has_no_words_for_change_no_proxy(self):
        tags = f"{BT601} -color_primaries smpte170m -color_trc gamma28"
        source, floor = self.made("source.mp4", tags=tags), self.made("floor.mp4", tags=tags, codec=LOSSY)
        self.run_json("pack", "--source", source, "--floor", floor, "--metric=psnr", "-o", "p")
        self.assertIn("scores", self.run_json("verify", "p", "--source", source)["checked"])

    def test_an_older_package_stays_whole(self):
        source = self.made("source.mp4", tags=BT709)
        floors = [self.made(f"{crf}.mp4", codec=f"-c:v libx264 -crf {crf}", tags=BT709) for crf in (20, 30)]
        self.run_json(
            "pack", "--source", source, *(f"--floor={name}" for name in floors), "--metric=psnr", "-o", "p"
        )
        index = self.index("p")
        index["source"]["range"] = "full"
        self.forge("p", index)
        self.assert_fault("colour tags", "--source", source)

        def unchecked(given):
            self.forge("p", index)
            outcome = self.run_json("verify", "p", "--source", given)
            self.assertIn("source", outcome["checked"])
            self.assertEqual("scores" in outcome["checked"], not outcome["unchecked"])
            return outcome["unchecked"]

        index["scoring"]["conform"] = index["base"]["conform"] = 1
        self.assertEqual(unchecked(source), [])
        index["floors"][1]["pieces"][0]["quality"]["mean"][0] = "4058c00000000000"
        (claim,) = unchecked(source)
        self.assertRegex(claim, f"^psnr_y of {index['floors'][1]['name']}: .*version 1 of conform")
        refused = unchecked(self.made("hdr.mp4", tags=PQ))
        self.assertEqual([("refuses" in claim and "HDR" in claim) for claim in refused], [True, True])
