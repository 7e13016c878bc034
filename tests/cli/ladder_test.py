"""`isobit ladder` on a generated title."""

from titles import FIRSTS, TitleTest


class Ladders(TitleTest):
    def test_rungs_take_their_cheapest_sizes_and_pack_as_they_are(self):
        source = self.ffmpeg("-i title.y4m -vf scale=320:192", "large.y4m")
        flags = "--target psnr_y=46 --step 8 --lowest 29"
        rungs = self.make("ladder", source, "rungs", "-preset veryfast -g 10", flags)
        paths = [f"rungs/psnr_y-{target}.mp4" for target in (46, 38, 30)]
        self.assertEqual([rung["path"] for rung in rungs], paths)
        self.assertEqual({f"rungs/{path.name}" for path in (self.folder / "rungs").iterdir()}, set(paths))
        for rung, target in zip(rungs, (46, 38, 30), strict=True):
            self.assert_on_target(rung, target)
            self.assertEqual(rung["encode"]["frames_resumed"], 0)
            cheapest = min(rung["encode"]["hull"], key=lambda point: point["bit_rate"])
            self.assertEqual((rung["width"], rung["height"]), (cheapest["width"], cheapest["height"]))
            self.assertEqual(self.keys(rung["path"]), sorted(first + i for first in FIRSTS for i in (0, 10)))
        probed = [rung["encode"]["frames_encoded"] - self.searched(rung) for rung in rungs]
        self.assertLessEqual(max(probed) - min(probed), 9)  # The first rung has the rehearsal.
        self.assertLess(rungs[-1]["height"], rungs[0]["height"])
        floors = [word for path in paths for word in ("--floor", path)]
        packed = self.isobit(
            "pack", "--source", source, *floors, "--metric", "psnr", "--floor-only", "-o", "film"
        )
        self.assertEqual(packed.returncode, 0, packed.stderr)

    def searched(self, rung):
        return sum(shot["frames"] * shot["tries"] for shot in rung["encode"]["shots"])

    def test_a_costly_shot_is_held_to_the_peak(self):
        source = self.ffmpeg("-i title.y4m -vf setpts=5*PTS -r 5", "slow.y4m")
        flags = "--target psnr_y=40 --lowest 40 --peak 1.1"
        (rung,) = self.make("ladder", source, "rungs", "-preset veryfast", flags)
        sizes = [int(packet["size"]) for packet in self.probe(rung["path"], "packet=size")["packets"]]
        for shot in rung["encode"]["shots"]:
            rate = 8 * sum(sizes[shot["first"] :][: shot["frames"]]) * 5 / shot["frames"]
            self.assertLessEqual(rate, rung["encode"]["peak_bit_rate"])
            self.assertTrue(shot["capped"] or shot["reached"])
        self.assert_warns(rung, "for the peak rate")

    def test_a_rung_has_sound_that_packs_unless_the_options_say_otherwise(self):
        flags = "--target psnr_y=36 --tolerance 9 --lowest 36"
        for codec, options, wanted in [
            ("mp3", "", "aac"),
            ("alac", "", "aac"),
            ("ac3", "", "ac3"),
            ("mp3", "-c:a copy", "mp3"),
        ]:
            with self.subTest(codec=codec, options=options):
                source = self.ffmpeg(
                    f"-i title.y4m -f lavfi -i sine -t 0.4 -c:v ffv1 -c:a {codec}", "source.mkv"
                )
                (rung,) = self.make("ladder", source, "rungs", f"-preset veryfast {options}", flags)
                self.assertEqual(self.stream(rung["path"], "a")["codec_name"], wanted)
                packed = self.isobit(
                    "pack", "--floor-only", "--floor", rung["path"], "-o", f"{codec}-{wanted}"
                )
                self.assertEqual(packed.returncode == 0, not options, packed.stderr)

    def test_a_refused_ladder_leaves_no_folder(self):
        command = ("ladder", "title.y4m", "-o", "rungs", "--target", "psnr_y=40")
        self.assert_refused(2, ["--lowest 41"], *command, "--lowest", "41")
        self.assert_refused(2, ["at most 20 rungs"], *command, "--lowest", "20", "--step", "0.1")
        self.assertNotIn("rungs", self.names())
