"""An output replaces only what isobit wrote, and names stay text in it."""

import csv
import json
import os
import re
import unicodedata

from packages import PSNR, PackageTest

SCORE = ["score", "ref.y4m", "dis.y4m", *PSNR]
VMAF = ["vmaf", "-r", "ref.y4m", "-d", "dis.y4m", "-n", "--feature", "psnr", "--fabric", "cpu", "-o"]
BENCH = ["bench", "--size", "64x48", "--seconds", "0", "--fabric", "cpu"]
KERNEL = b".kernel one\n.workgroup_size 32, 1, 1\nhalt ; That is all.\n.end\n"
# Each group writes one kind of output, to the path that takes the place of "@".
KINDS = [
    [
        [*SCORE, "--json", "@"],
        [*SCORE, "--frames", "2:4", "--json", "@"],
        ["merge", "part.json", "--json", "@"],
    ],
    [[*SCORE, "--csv", "@"], ["merge", "part.json", "--csv", "@"]],
    [[*SCORE, "--html", "@"]],
    [["verify", "p", "--fabric", "cpu", "--json", "@"], ["floor-decode", "p", "--json", "@"]],
    [["unpack", "p", "--fabric", "cpu", *floor, "-o", "@"] for floor in ([], ["--floor", "0"])],
    [[*BENCH, *work, "--json", "@"] for work in (["--metric", "psnr"], ["--kernel", "sse"])],
    [["calibrate", "--quick", "--size", "64x48", *PSNR, "--costs", "@"]],
    [["wave", "asm", "one.wave", "-o", "@"]],
    [["wave", "dis", "one.wave", "-o", "@"]],
    [["wave", "translate", "one.wave", "--to", to, "-o", "@"] for to in ("ir", "ptx", "spirv", "hip")],
    [["wave", "run", "one.wave", "--buffer", "words:1,2,3", "--save", "0=@"]],
]
USERS_OWN = [
    b'{\n  "format": 1,\n  "reference": "master.mov"\n}\n',
    b'{"format": 1, "fabrics": {}}',
    b"path,frame,seconds,note\na.mp4,12,0.5,blocky\n",
    b'<!doctype html>\n<html lang="en">\n<head>\n<title>Mine</title>\n',
    b"YUV4MPEG2 W2 H2 F25:1 Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\nFRAME\nabcdef",
    KERNEL,
]


def writing(command, path):
    return [word.replace("@", path) for word in command]


class OutputTest(PackageTest):
    def setUp(self):
        super().setUp()
        self.sample()
        self.write("one.wave", KERNEL)
        self.write("part.json", self.isobit(*SCORE, "--frames", "0:", "--json", "-").stdout)

    def succeed(self, *arguments):
        done = self.isobit(*arguments)
        self.assertEqual(done.returncode, 0, (arguments, done.stderr))

    def assert_spared(self, name, words, *arguments):
        before = self.read(name)
        self.assert_refused(2, [words], *arguments)
        self.assertEqual(self.read(name), before)


class Guard(OutputTest):
    def test_a_command_replaces_its_own_kind_and_keeps_the_mode(self):
        earlier = self.write("own", b"mine")
        for number, commands in enumerate(KINDS):
            self.assert_spared(earlier, "--force", *writing(commands[0], earlier))
            earlier = self.write(f"out{number}", b"")
            (self.folder / earlier).chmod(0o640)
            for command in [*commands, commands[0]]:
                self.succeed(*writing(command, earlier))
                self.assertEqual((self.folder / earlier).stat().st_mode & 0o777, 0o640)

    def test_only_force_replaces_a_file_of_the_user(self):
        for command, *_ in KINDS:
            for contents in USERS_OWN:
                self.assert_spared(self.write("own", contents), "--force", *writing(command, "own"))
            self.succeed(*writing(command, "own"), "--force")
            self.assertNotEqual(self.read("own"), USERS_OWN[-1])

    def test_an_input_is_spared_under_any_name(self):
        (self.folder / "soft").symlink_to("part.json")
        os.link(self.folder / "part.json", self.folder / "hard")
        for name in ("./part.json", "soft", "hard"):
            self.assert_spared("part.json", "an input", "merge", "part.json", "--json", name)
        with (self.folder / "part.json").open("rb") as part:
            self.assertIn(b"an input", self.isobit("merge", "-", "--json", "hard", stdin=part).stderr)
        self.write("data", b"1234")
        self.assert_spared("data", "an input", "wave", "run", "one.wave", "--buffer=data", "--save=0=data")
        self.ffmpeg("-i ref.y4m", "s%d.png")
        self.assert_spared("s2.png", "an input", "score", "s%d.png", "s%d.png", *PSNR, "--json", "s2.png")

    def test_a_model_is_an_input_with_any_modifiers(self):
        self.write("m.json", b"{}")
        for model in ("m.json", "m.json:name=x", "path=m.json", "name=x:path=m.json"):
            for command in (
                [*SCORE, "--json"],
                [*BENCH, "--json"],
                ["pack", "--source", "ref.y4m", "-o", "new", "--json"],
                ["calibrate", "--quick", "--costs"],
            ):
                self.assert_spared("m.json", "an input", *command, "m.json", "--model", model)

    def test_heat_maps_are_checked_before_any_frame_is_scored(self):
        wide = self.write("wide.y4m", b"YUV4MPEG2 W320 H240 F25:1\nFRAME\n" + bytes(115200))
        (self.folder / "2").mkdir()
        own = self.write("2/cambi_heatmap_scale_1_160x120_16b.gray", b"mine")
        command = ["score", wide, wide, wide, "--fabric", "cpu", "--metric", "cambi=heatmaps_path=."]
        self.assert_spared(own, "not a heat map", *command, "--csv", "-")

    def test_two_outputs_do_not_meet_through_links(self):
        (self.folder / "here").symlink_to(".")
        (self.folder / "dangling").symlink_to("here/new")
        self.assert_refused(2, ["two outputs"], *SCORE, "--json", "new", "--csv", "dangling")
        os.link(self.folder / self.write("empty", b""), self.folder / "hard")
        self.assert_refused(2, ["two outputs"], *SCORE, "--json", "empty", "--html", "hard")

    def test_nothing_is_written_into_a_package(self):
        before = sorted((self.folder / "p").rglob("*"))
        (self.folder / "link").symlink_to("p/objects/new")
        for command in [commands[0] for commands in KINDS] + [["keygen", "@"]]:
            for path in ("p/index.json", "link"):
                self.assert_refused(2, ["inside the package"], *writing(command, path))
        wide = self.write("wide.y4m", b"YUV4MPEG2 W320 H240 F25:1\nFRAME\n" + bytes(115200))
        done = self.isobit("score", wide, wide, "--fabric", "cpu", "--metric", "cambi=heatmaps_path=p/maps")
        self.assertIn(b"inside the package", done.stderr)
        self.assertEqual(sorted((self.folder / "p").rglob("*")), before)
        (self.folder / "new").mkdir()
        self.assert_refused(2, ["inside"], "pack", "--source", "ref.y4m", "-o", "new/", "--json", "new/a")

    def test_a_heat_map_does_not_follow_a_link_to_another_file(self):
        wide = self.write("wide.y4m", b"YUV4MPEG2 W320 H240 F25:1\nFRAME\n" + bytes(115200))
        self.write("own", bytes([7]) * 153600)
        (self.folder / "cambi_heatmap_scale_0_320x240_16b.gray").symlink_to("own")
        command = ["score", wide, wide, "--fabric", "cpu", "--metric", "cambi=heatmaps_path=."]
        self.assertEqual((self.isobit(*command).returncode, self.read("own")[0]), (2, 7))
        self.succeed(*command, "--force")
        self.assertEqual(self.read("own"), bytes(153600))

    def test_a_forced_key_is_new_and_private(self):
        (self.folder / self.write("key", b"old")).chmod(0o644)
        self.succeed("keygen", "key", "--force")
        self.assertEqual((self.folder / "key").stat().st_mode & 0o777, 0o600)
        self.succeed("pack", "--source", "ref.y4m", "--fabric", "cpu", "--key", "key", "-o", "new")
        self.succeed("verify", "new", "--fabric", "cpu", "--key", "key.pub")

    def test_vmaf_refuses_only_an_input(self):
        self.succeed(*VMAF, self.write("log", b"reference: ref.y4m\n"))
        self.assertTrue(self.read("log").startswith(b"<VMAF"))
        self.assertEqual(self.isobit(*VMAF, "dis.y4m").returncode, 255)

    def test_one_failure_loses_no_other_output(self):
        done = self.isobit(
            *SCORE, "--json", "/dev/full", "--csv", "c", "--html", "h", "--fail-under=psnr_y=99"
        )
        self.assertEqual((done.returncode, done.stderr.count(b"\n")), (1, 2), done.stderr)
        self.assertTrue(self.read("c") and self.read("h") and done.stdout)
        self.assertIn(b"verified", self.isobit("verify", "p", "--json", "/dev/full").stdout)


class Text(OutputTest):
    def test_names_stay_text(self):
        name = self.write(os.fsdecode(b"\xc3\xa9\x1b\n\x7f\xc2\x9b\xe9.y4m"), self.read("dis.y4m"))
        shown = r"é\x1b\x0a\x7f\xc2\x9b\xe9.y4m"
        done = self.isobit("score", "ref.y4m", name, f"{name}.gone", *PSNR, "--json=j", "--csv=c", "--html=h")
        out, errors, report, rows, page = texts = [
            data.decode() for data in (done.stdout, done.stderr, *map(self.read, "jch"))
        ]
        for text in texts:
            self.assertEqual({c for c in text if unicodedata.category(c) == "Cc"}, {"\n"})
        self.assertIn(shown, out)
        self.assertIn(shown, errors)
        self.assertEqual(json.loads(report)["results"][0]["path"], "é\x1b\n\x7f\x9b\\xe9.y4m")
        self.assertEqual({row["path"] for row in csv.DictReader(rows.splitlines())}, {shown})
        self.assertEqual(
            json.loads(re.search('id="data">(.*?)</script>', page)[1])["encodes"][0]["path"], shown
        )

    def test_a_long_report_is_whole_across_its_pieces(self):
        frames = [bytes([t % 251] * 6) for t in range(9000)]
        for name, shift in ("a.y4m", 0), ("b.y4m", 1):
            pictures = (b"FRAME\n" + frames[t * shift] for t in range(9000))
            self.write(name, b"YUV4MPEG2 W2 H2 F25:1\n" + b"".join(pictures))
        self.succeed("score", "a.y4m", "b.y4m", *PSNR, "--offset=0", "--frames=0:", "--json=j", "--csv=c")
        series = json.loads(self.read("j"))["results"][0]["per_frame"]
        rows = list(csv.DictReader(self.read("c").decode().splitlines()))
        self.assertEqual(series["frame"], list(range(9000)))
        self.assertEqual([float(row["psnr_y"]) for row in rows], series["psnr_y"])
        self.assertEqual(self.isobit("merge", "j", "--csv", "-").stdout, self.read("c"))
