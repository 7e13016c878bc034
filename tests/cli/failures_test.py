"""Each long command under a cap on memory, on a full disk, and with nobody to read its output."""

import os
import resource
import shutil
import struct
import subprocess
import threading
from unittest import mock

from packages import PackageTest, blake3

PSNR = ["--metric", "psnr", "--fabric", "cpu", "--threads", "2"]
SCORE = ["score", "ref.y4m", "dis.y4m", *PSNR]
VMAF = ["vmaf", "-r", "ref.y4m", "-n", "--feature", "psnr", "--fabric", "cpu", "--threads", "2"]
PACK = ["pack", "--fabric", "cpu", "--threads", "2", "-o", "new"]
VERIFY = ["verify", "p", "--fabric", "cpu", "--threads", "2"]
CALIBRATE = ["calibrate", "--quick", "--size", "64x48", *PSNR]
# Each takes a path to write next.
WRITERS = [
    [*SCORE, "--json"],
    [*SCORE, "--csv"],
    [*SCORE, "--html"],
    [*VMAF, "-d", "dis.y4m", "-o"],
    [*VERIFY, "--json"],
    [*PACK, "--source", "ref.y4m", "--json"],
    ["merge", "part.json", "--json"],
    [*CALIBRATE, "--costs"],
    ["unpack", "p", "-o"],
]
MEMORY = 200 << 20


def limit(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


class FailureTest(PackageTest):
    def setUp(self):
        super().setUp()
        self.sample()
        self.write("part.json", self.isobit(*SCORE, "--frames", "0:", "--json", "-").stdout)

    def assert_fails(self, words, *arguments, **options):
        """With its usual status, and the words on one line."""
        shutil.rmtree(self.folder / "new", ignore_errors=True)
        done = self.isobit(*arguments, **options)
        self.assertEqual(done.returncode, 255 if arguments[0] == "vmaf" else 1, (arguments, done.stderr))
        lines = done.stderr.decode().splitlines()
        self.assertTrue(any(all(word in line for word in words) for line in lines), (arguments, lines))


class Output(FailureTest):
    def test_a_full_device(self):
        for command in WRITERS:
            self.assert_fails(["/dev/full: cannot write: No space"], *command, "/dev/full")

    def test_a_file_that_does_not_fit_keeps_its_old_contents(self):
        self.write("out", b"old")
        with mock.patch.dict(os.environ, TMPDIR=str(self.folder)):
            before = self.files(".")
            for command in WRITERS:
                options = limit(resource.RLIMIT_FSIZE, 99)
                force = [] if command[0] == "vmaf" else ["--force"]
                self.assert_fails(["cannot write", "File too large"], *command, "out", *force, **options)
                self.assertEqual(self.files("."), before, command)

    def test_standard_output_that_is_full_closed_or_unread(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open("/dev/full", "wb") as full, open(writer, "wb") as unread:  # noqa: PTH123
            ways = {
                "No space": {"stdout": full},
                "Broken pipe": {"stdout": unread},
                "Bad file descriptor": {"preexec_fn": lambda: os.close(1)},
            }
            for cause, options in ways.items():
                for command in [SCORE, VERIFY, [*PACK, "--source", "ref.y4m"], ["merge", "part.json"]]:
                    self.assert_fails(["standard output: cannot write", cause], *command, **options)
            self.assert_fails(["Broken pipe"], *CALIBRATE, stdout=unread)
            self.assert_fails(["Broken pipe"], *VMAF, "-d", "dis.y4m", "-o", "/dev/stdout", stdout=unread)
            self.assert_fails(["standard output", "Broken pipe"], "unpack", "p", "-o", "-", stdout=unread)

    def test_a_named_pipe_whose_reader_leaves(self):
        os.mkfifo(pipe := self.folder / "pipe")
        self.write("long.y4m", b"YUV4MPEG2 W2 H2 F25:1\n" + b"FRAME\nabcdef" * 4000)
        # Their reports are longer than a pipe holds.
        for command in [
            ["score", "long.y4m", "long.y4m", *PSNR, "--json"],
            [*VMAF, "-r", "long.y4m", "-d", "long.y4m", "-o"],
        ]:
            threading.Thread(target=lambda: pipe.open("rb").close(), daemon=True).start()
            self.assert_fails(["pipe: cannot write: Broken pipe"], *command, "pipe")

    def test_an_input_pipe_whose_writer_leaves(self):
        for command in [
            ["score", "ref.y4m", "-", *PSNR],
            [*VMAF, "-d", "/dev/stdin"],
            [*PACK, "--source", "-"],
            [*VERIFY, "--source", "-"],
        ]:
            self.assert_fails(["truncated", "frame 7"], *command, input=self.read("source.y4m")[:-9])
            self.assertFalse((self.folder / "new").exists())
        self.assert_fails(["cut short"], "merge", "-", input=self.read("part.json")[:-9])


def flat_stream(magic, side, header, contexts):
    """One frame whose every value is 0, which takes no bits."""
    tables = b"\x01\x90\x00" * contexts
    group = struct.pack("<BHII", 1, len(tables), 0, 0) + tables + struct.pack("<I", 1 << 16) * 32
    return magic + struct.pack("<BHH", 1, side, side) + header + group


class Memory(FailureTest):
    def setUp(self):
        super().setUp()
        self.cap = limit(resource.RLIMIT_DATA, MEMORY)
        if self.isobit("--version", **self.cap).returncode != 0:
            self.skipTest("a sanitizer or an emulator needs more than the cap")

    def sparse(self, name, size):
        with (self.folder / name).open("wb") as file:
            file.truncate(size)
        return name

    def test_a_picture_past_the_limit(self):
        self.write("huge.y4m", b"YUV4MPEG2 W16385 H16384 C444p16\nFRAME\n" + bytes(99))
        self.write("cut.y4m", b"YUV4MPEG2 W16384 H16384 C444p16\nFRAME\n" + bytes(99))
        for name, cause in [("huge.y4m", "limit of 16384"), ("cut.y4m", "truncated")]:
            for command in [
                ["score", *PSNR, "ref.y4m"],
                [*VMAF, "-d"],
                [*PACK, "--source"],
                [*VERIFY, "--source"],
            ]:
                self.assert_fails([name, cause], *command, name, **self.cap)
        done = self.isobit("calibrate", "--size", "16385x16384", **self.cap)
        self.assertEqual((done.returncode, b"to 16384" in done.stderr), (2, True))

    def test_a_file_past_its_limit(self):
        huge = self.sparse("huge", 5 << 30)
        for command in [
            ["merge", huge],
            [*SCORE, "--model", huge],
            [*VMAF[:3], "-d", "dis.y4m", "-m", "path=huge"],
            [*CALIBRATE, "--model", huge],
            [*VERIFY, "--key", huge],
            [*PACK, "--source", "ref.y4m", "--key", huge],
        ]:
            self.assert_fails(["huge: larger than the limit"], *command, **self.cap)
        self.sparse("p/index.json", 5 << 30)
        self.assert_fails(["index.json", "larger than the limit"], *VERIFY, **self.cap)

    def test_a_report_that_would_not_fit(self):
        self.write("deep.json", b"[" * (8 << 20))
        self.assert_fails(["deep.json", "nested too deeply"], "merge", "deep.json", **self.cap)
        self.write("long.json", b"[" + b"0," * (12 << 20) + b"0]")
        for name in ["long.json", self.sparse("large.json", 1 << 30), "/dev/zero"]:
            self.assert_fails([name, "MB of memory"], "merge", name, **self.cap)

    def test_a_table_of_costs_that_is_too_large_is_ignored(self):
        self.write("objects.json", b"[" + b"{}," * 500_000 + b"{}]")
        for name, cause in [
            (self.sparse("huge", 5 << 30), "larger than the limit"),
            ("objects.json", "not an object"),
        ]:
            done = self.isobit(
                "score",
                "ref.y4m",
                "dis.y4m",
                "--metric",
                "psnr",
                "--threads",
                "2",
                "--costs",
                name,
                **self.cap,
            )
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertRegex(done.stderr.decode(), f"ignored: {name}: .*{cause}")

    def test_a_picture_within_the_limit_that_does_not_fit(self):
        header = b"YUV4MPEG2 W16384 H16384 F25:1\nFRAME\n"
        with (self.folder / "large.y4m").open("wb") as file:
            file.write(header)
            file.truncate(len(header) + 16384 * 16384 * 3 // 2)
        for command in [
            ["score", "large.y4m", "large.y4m", *PSNR],
            [*VMAF, "-r", "large.y4m", "-d", "large.y4m"],
            [*PACK, "--source", "large.y4m"],
            [*CALIBRATE, "--size", "16384x16384"],
        ]:
            self.assert_fails(["16384x16384", "needs about 403 MB", "MB are available"], *command, **self.cap)

    def test_a_decoder_that_lacks_memory_does_not_blame_the_file(self):
        for name in ["large.mp4", "large.png"]:
            flat = ["-f", "lavfi", "-i", "color=s=8192x8192", "-frames:v", "1", "-preset", "ultrafast"]
            subprocess.run(["ffmpeg", "-v", "error", *flat, self.folder / name], check=True)
            for more in [[], ["--allow-damage"]]:
                self.assert_fails(
                    ["8192x8192", "MB are available"], "score", name, name, *PSNR, *more, **self.cap
                )

    def test_a_package_is_not_blamed_for_a_lack_of_memory(self):
        for megabytes in range(40, 200, 20):
            done = self.isobit(
                *VERIFY, "--source", "source.y4m", **limit(resource.RLIMIT_AS, megabytes << 20)
            )
            self.assertNotIn(b"does not verify", done.stderr)
            self.assertIn((done.returncode, b"memory" in done.stderr), [(0, False), (1, True)], done.stderr)

    def test_threads_that_do_not_fit(self):
        self.assert_fails(["cannot start a thread"], *SCORE[:-1], "1024", **self.cap)

    def forge_base(self, base, refinement):
        """Leaves one frame of the largest format, and no floor."""
        index = self.index("p")
        shutil.rmtree(self.folder / "p")
        (self.folder / "p/objects").mkdir(parents=True)
        size = {"width": 16384, "height": 16384}
        index["source"].update(size, frames=1, chroma="444", depth=16)
        index["base"].update(size)
        (piece,) = index["base"]["pieces"]
        piece["frames"] = 1
        for member, extension, data in [("object", "base", base), ("refinement", "refine", refinement)]:
            piece[member] = {"blake3": blake3(data).hex(), "bytes": len(data)}
            self.write(f"p/objects/{blake3(data).hex()}.{extension}", data)
        self.forge(
            "p",
            {"format": 1, "source": index["source"], "base": index["base"], "floors": [], "manifests": {}},
        )

    def test_a_base_is_given_memory_only_if_its_streams_are_sound_and_there_is_room(self):
        base, refinement = (
            flat_stream(b"ISBB", 16384, b"\x10", 47),
            flat_stream(b"ISBR", 16384, b"\3\x10", 133),
        )
        self.forge_base(base[:-1], refinement)
        self.assert_fails([".base: is cut short"], *VERIFY, **self.cap)
        self.forge_base(base, refinement)
        for cap in [self.cap, limit(resource.RLIMIT_AS, 2 << 30)]:
            for command in [VERIFY, ["unpack", "p", "-o", "out.y4m"]]:
                self.assert_fails([".base: decoding it at 16384x16384", "MB of memory"], *command, **cap)
