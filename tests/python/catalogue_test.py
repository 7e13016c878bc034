"""Catalogues as spreadsheets save them, and the calls that score a title in ranges. None needs Ray."""

import io
import json
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from videos import FEATURES, VideoTest

import isobit
from isobit.cluster import Outcome, Progress, Title, read_catalogue, score_catalogue
from isobit.cluster.__main__ import main
from isobit.cluster._store import require_harmless, write_summary


class Catalogues(VideoTest):
    def read(self, data, name="titles.csv", **options):
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_catalogue(self.folder / name, **options)

    def names(self, *arguments, **options):
        return [
            [path.removeprefix(f"{self.folder}/") for path in (title.reference, *title.encodes)]
            for title in self.read(*arguments, **options)
        ]

    def test_a_title_that_the_locale_cannot_print(self):
        def finish(_catalogue, progress, **_options):
            progress(Progress((Outcome(Title("Zoë", "a", ("b",)), Path("a.json")),), 1, 1, 0, 0, 0))
            return []

        output = io.TextIOWrapper(io.BytesIO(), "ascii")
        with (
            mock.patch("isobit.cluster.__main__.score_catalogue", finish),
            mock.patch.multiple("sys", stdout=output, argv=["cluster", "titles.csv", "-o", "out"]),
        ):
            self.assertEqual(main(), 0)
        self.assertEqual(output.buffer.getvalue(), b"Zo\\xeb: a.json\n")

    def test_encodings_separators_and_line_ends(self):
        for encoding in "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252":
            for separator, end in (",", "\n"), (";", "\r\n"), ("\t", "\r"):
                for top in [], [f"sep={separator}"], [f"Our titles{separator}", ""]:
                    rows = [
                        [" Reference ", "ENCODE", "Notes", ""],
                        ["", "", "", ""],
                        ["café.y4m ", '"a,b;""c"".mp4"', '"two\nlines"', ""],
                        ["café.y4m", " d.mp4"],
                    ]
                    text = end.join([*top, *map(separator.join, rows), "", ""])
                    with self.subTest(encoding=encoding, text=text):
                        self.assertEqual(
                            self.names(text.encode(encoding)), [["café.y4m", 'a,b;"c".mp4', "d.mp4"]]
                        )

    def test_another_encoding_is_named(self):
        for name, encoding in ("фильм.y4m", "cp1251"), ("表示.y4m", "cp932"), ("été.y4m", "utf-16-le"):
            data = f"ref,dis\n{name},b.mp4".encode(encoding)
            self.assertEqual(self.names(data, encoding=encoding), [[name, "b.mp4"]])

    def test_columns_paths_and_no_header(self):
        (self.folder / "in").mkdir()
        (self.folder / "in/a.yuv").touch()
        [title] = self.read("Encode 1;Title;Source file;Encode 2;Bit depth\n/x/b.mp4;One;in\\a.yuv;c.mp4;10")
        self.assertEqual((title.name, title.options), ("One", (("bit_depth", "10"),)))
        self.assertEqual((title.reference, title.encodes[0]), (f"{self.folder}/in/a.yuv", "/x/b.mp4"))
        self.assertEqual(self.names("a.y4m,b.mp4\nc.y4m,d.mp4"), [["a.y4m", "b.mp4"], ["c.y4m", "d.mp4"]])

    def test_headers_with_more_words_and_columns_of_labels(self):
        for text in (
            "Reference video,Encoded video\na,b",
            "ref_filename,dis_filename\na,b",
            "Source,Reference,Rendition,Encode,Encoded?\nStudio,a,720p,b,yes",
            "Ref #,Source file,Distorted clip\n17,a,b",
        ):
            self.assertEqual(self.names(text), [["a", "b"]], text)

    def test_accents_and_numbers_as_other_programs_spell_them(self):
        files = ["e\u0301.yuv", "\u00e8.yuv"]
        for name in files:
            (self.folder / name).touch()
        text = "reference,encode,width\n\u00e9.yuv,e\u0300.yuv,1920.0"
        self.assertEqual(self.names(text), [files])
        self.assertEqual(self.read(text)[0].options, (("width", "1920"),))

    def test_json(self):
        entries = [
            {"Reference": "a", "encodes": ["b", "c"]},
            ["d", "e"],
            {"reference": "a", "distorted": "f"},
        ]
        self.assertEqual(
            self.names(json.dumps(entries).encode("utf-16"), "t.txt"), [["a", "b", "c", "f"], ["d", "e"]]
        )

    def test_a_bad_row_is_a_title_with_an_error(self):
        good, lone, orphan = self.read("reference,encode\na,b\na\n,c")
        self.assertIsNone(good.error)
        self.assertIn("line 3", lone.error)
        self.assertIn("line 4", orphan.error)

    def test_what_is_no_catalogue_is_refused(self):
        for data, word in (
            ("", "no title"),
            ("x,y\n1,2", "header"),
            (b"PK\3\4", "workbook"),
            ('[{"a', "catalogue"),
        ):
            with self.assertRaisesRegex(isobit.InputError, f"titles.csv.*{word}"):
                self.read(data)


class Ranges(VideoTest):
    def test_ranges_merge_to_the_whole(self):
        pair = self.y4m("ref.y4m", self.reference), self.y4m("dis.y4m", self.distorted)
        self.assertEqual(isobit.count_frames(pair[0]), 6)
        parts = [self.folder / f"{first}.json" for first in (0, 4, 8)]
        for part in parts:
            frames = range(int(part.stem), int(part.stem) + 4)
            isobit.score(*pair, metric=FEATURES, fabric="cpu", frames=frames, allow_empty=True).write(part)
        self.assertEqual(isobit.merge(parts).digest, self.command(*pair)["results"][0]["digest"])
        with self.assertRaisesRegex(isobit.InputError, "gap"):
            isobit.merge(parts[0], parts[2])
        with self.assertRaises(isobit.CheckError):
            isobit.merge(*parts, fail_under="psnr_y=99")


class Summary(unittest.TestCase):
    def test_it_replaces_only_a_summary_and_keeps_names_text(self):
        with tempfile.TemporaryDirectory() as name:
            summary = (folder := Path(name)) / "summary.csv"
            summary.write_text("my,own\n")
            summary.chmod(0o600)
            self.assertRaisesRegex(isobit.UsageError, "--force", score_catalogue, [], folder)
            write_summary(folder, [["a\x9b\udce9\n", 3]])
            require_harmless(folder)
            self.assertEqual(summary.read_text("utf-8-sig").splitlines()[1], r"a\xc2\x9b\xe9\x0a,3")
            self.assertEqual(summary.stat().st_mode & 0o777, 0o600)
