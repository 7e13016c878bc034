import json

from program import FEATURES
from scenes import SceneTest

FIRST = "reference deinterlaced to a frame for each first field"
EVERY = "reference deinterlaced to a frame for each field"
FILM = "reference matched by fields, with one frame in five dropped"
TOP_FIRST = [(t, t + 1) for t in range(0, 48, 2)]
BOTTOM_FIRST = [(bottom, top) for top, bottom in TOP_FIRST]


def pulled_down(film):
    fields = [t for i, t in enumerate(film) for _ in range(2 + i % 2)]
    return list(zip(fields[::2], fields[1::2], strict=False))


class FieldsTest(SceneTest):
    def setUp(self):
        super().setUp()
        self.scene("i.y4m", TOP_FIRST, "F25:1 It")
        self.scene("frames.y4m", range(0, 48, 2))
        self.scene("fields.y4m", range(48), "F50:1")

    def assert_filtered(self, result, step, frames):
        self.assertEqual((result["conversions"], result["frames"], result["warnings"]), ([step], frames, []))
        self.assertGreater(result["pooled"]["psnr_y"]["min"], 28)

    def assert_left_alone(self, *pair):
        result = self.result(*pair)
        self.assertEqual(result["conversions"], [])
        self.assert_same_scores(result, self.result(*pair, "--fields", "keep"))


class Deinterlacing(FieldsTest):
    def test_either_order_at_either_rate(self):
        self.assertLess(self.result("i.y4m", "frames.y4m", "--fields", "keep")["pooled"]["psnr_y"]["max"], 25)
        for source in ("i.y4m", self.scene("b.y4m", BOTTOM_FIRST, "F25:1 Ib")):
            self.assert_filtered(self.result(source, "frames.y4m"), FIRST, 24)
            self.assert_filtered(self.result(source, "fields.y4m"), EVERY, 48)

    def test_the_pictures_overrule_the_flags(self):
        wrong = self.scene("wrong.y4m", BOTTOM_FIRST, "F25:1 It")
        self.assert_filtered(self.result(wrong, "fields.y4m"), EVERY + ", bottom field first", 48)
        self.assert_filtered(self.result(self.scene("bare.y4m", TOP_FIRST), "frames.y4m"), FIRST, 24)
        flagged = self.scene("flagged.y4m", range(0, 48, 2), "F25:1 It")
        self.assertEqual(self.result("i.y4m", flagged)["conversions"], [FIRST])
        second = self.scene("second.y4m", range(1, 48, 2))
        self.assert_filtered(self.result("i.y4m", second), FIRST.replace("first", "second"), 24)

    def test_a_still_or_progressive_opening_hides_nothing(self):
        opening = [99] * 40 + list(range(60, 90))
        source = self.scene("late.y4m", opening + TOP_FIRST, "F25:1 It")
        encode = self.scene("late-p.y4m", opening + list(range(0, 48, 2)))
        self.assert_filtered(self.result(source, encode), FIRST, 94)

    def test_what_needs_no_filter_is_left_alone(self):
        self.assert_left_alone(self.scene("flagged.y4m", range(0, 48, 2), "F25:1 It"), "frames.y4m")
        self.assert_left_alone("frames.y4m", "fields.y4m")
        for coding in ("-flags ilme+ildct -crf 24", "-flags ilme+ildct -crf 45", "-crf 24", "-crf 45"):
            self.assert_left_alone("i.y4m", self.through("i.y4m", "null", "woven.mp4", coding))

    def test_an_encode_that_is_out_of_step_shows_what_it_kept(self):
        source = self.scene("long.y4m", [(t, t + 1) for t in range(0, 100, 2)], "F25:1 It")
        for lost in (3, 20):
            late = f"trim=start_frame={lost},setpts=N/25/TB"
            for chain, conversions in [
                ("setfield=prog,avgblur=1", []),
                ("yadif", [FIRST]),
                ("yadif=1,select=mod(n\\,2)", [FIRST.replace("first", "second")]),
            ]:
                with self.subTest(lost=lost, chain=chain):
                    encode = self.through(source, f"{chain},{late}", "b.mp4", "-r 25 -crf 24")
                    self.assertEqual(self.result(source, encode)["conversions"][:-1], conversions)

    def test_only_pictures_that_have_fields_are_warned_of(self):
        flagged = self.scene("flagged.y4m", range(0, 48, 2), "F25:1 It")
        self.assert_warns(self.result(flagged, "frames.y4m"))
        self.assert_warns(self.result(flagged, flagged))
        self.assert_warns(self.result("i.y4m", "i.y4m"), "the reference is interlaced", "it is interlaced")

    def test_where_little_moves_the_encode_shows_whether_it_kept_one_field(self):
        still = self.scene("still.y4m", [0] * 12)
        source = self.through(still, "noise=c0s=8:c0f=t,setfield=tff", "grain.y4m", "")
        self.assertEqual(
            self.result(source, self.through(source, "yadif", "b.mp4", "-crf 14"))["conversions"], [FIRST]
        )
        for crf in (14, 34):
            self.assert_left_alone(source, self.through(source, "setfield=prog", "b.mp4", f"-crf {crf}"))

    def test_strict_refuses_and_an_option_states(self):
        pair = "i.y4m", "frames.y4m"
        self.assert_refused(1, ["--strict", "deinterlaced"], "score", *pair, *FEATURES, "--strict")
        self.assertEqual(self.result(*pair, "--fields", "frame"), self.result(*pair))

    def test_field_coded_hevc_is_refused_by_name(self):
        coded = self.through(
            "i.y4m", "separatefields", "f.mkv", "-c:v libx265 -x265-params interlace=tff:log-level=0"
        )
        for pair in [("i.y4m", coded), (coded, "fields.y4m")]:
            self.assert_refused(1, ["field-coded HEVC"], "score", *pair, *FEATURES)


class Pulldown(FieldsTest):
    def assert_film(self, stored, film):
        source = self.scene("video.y4m", stored, "F30:1")
        result = self.result(source, self.scene("film.y4m", film, "F24:1"))
        self.assert_filtered(result, FILM, len(film))
        return result["per_frame"]["psnr_y"]

    def test_every_phase_gives_the_film_exactly(self):
        stored = pulled_down(range(32))
        for phase, first in enumerate([0, 1, 2, 2, 3]):
            for length, end in [(40, 32), (39, 31), (38, 30), (37, 30), (36, 29)]:
                if phase == 0 or length == 40:
                    with self.subTest(phase=phase, length=length):
                        self.assertEqual(
                            set(self.assert_film(stored[phase:length], range(first, end))[1:]), {60}
                        )

    def test_a_cut_breaks_the_cadence_and_orphans_a_field(self):
        stored = pulled_down(range(16))[:18] + pulled_down(range(50, 66))[3:]
        film = [*range(14), *range(52, 66)]
        scores = self.assert_film(stored, film)
        self.assertEqual([film[i] for i, score in enumerate(scores) if score < 60], [52])

    def test_a_cycle_without_a_repeat_loses_one_frame_and_no_pair_slips(self):
        stored = pulled_down(range(16))[:17] + pulled_down(range(50, 66))[3:] + pulled_down(range(90, 98))
        film = self.scene("film.y4m", [*range(14), *range(52, 66), *range(90, 98)], "F24:1")
        result = self.result(self.scene("video.y4m", stored, "F30:1"), film)
        self.assertEqual((result["conversions"][0], result["frames"]), (FILM, 35))
        self.assertGreater(result["pooled"]["psnr_y"]["min"], 28)


class Exactness(FieldsTest):
    def pairs(self):
        film = (
            self.scene("video.y4m", pulled_down(range(40)), "F30:1"),
            self.scene("film.y4m", range(40), "F24:1"),
        )
        return [("i.y4m", "frames.y4m"), ("i.y4m", "fields.y4m"), film]

    def assert_ranges_merge(self, *inputs):
        for name in ("0:7", "7:21", "21:"):
            self.write(f"{name}.json", json.dumps(self.score(*inputs, "--frames", name)).encode())
        merged = self.isobit("merge", "0:7.json", "7:21.json", "21:.json", "--json", "-")
        self.assertEqual(json.loads(merged.stdout)["results"], self.score(*inputs)["results"])

    def test_ranges_threads_and_pipes_change_nothing(self):
        for source, encode in self.pairs():
            expected = self.result(source, encode)
            self.assert_ranges_merge(source, encode)
            self.assertEqual(self.result(source, encode, "--threads", "5"), expected)
            self.assert_same_scores(self.result("-", encode, input=self.read(source)), expected)
            self.assert_same_scores(self.result(source, "-", input=self.read(encode)), expected)

    def test_a_mixed_ladder_gives_each_encode_its_own_scores(self):
        encodes = ["fields.y4m", self.scene("woven.y4m", TOP_FIRST, "F25:1 It"), "frames.y4m"]
        together = self.score("i.y4m", *encodes, "--fabric", "cpu")["results"]
        self.assertEqual(together, [self.result("i.y4m", encode) for encode in encodes])
        self.assert_ranges_merge("i.y4m", *encodes)
        self.assertEqual(self.isobit("score", "i.y4m", *encodes, *FEATURES, "--html", "r.html").returncode, 0)

        piped = self.isobit("score", "-", *encodes[:2], *FEATURES, "--json", "-", input=self.read("i.y4m"))
        first, second = json.loads(piped.stdout)["results"]
        self.assert_same_scores(first, together[0])
        self.assertIn("not pipes", second["error"])
