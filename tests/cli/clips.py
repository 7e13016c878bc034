"""Clips whose frames can be rearranged, wrapped in containers and tagged."""

import functools
import random
import struct
import subprocess

from program import ProgramTest

WIDTH, HEIGHT = 64, 48


@functools.cache
def picture(t, noise=0, width=WIDTH, height=HEIGHT):
    """A 4:2:0 frame of blocks that are new in each frame, with seeded noise."""
    scene, grain = random.Random(t), random.Random(noise * 1000 + t)
    blocks = [scene.randint(40, 200) for _ in range(64)]
    return bytes(
        blocks[i // width // 8 % 8 * 8 + i % width // 8 % 8] + grain.randint(0, noise)
        for i in range(width * height * 3 // 2)
    )


def clip(frames, tags="F25:1", width=WIDTH, height=HEIGHT):
    return f"YUV4MPEG2 W{width} H{height} {tags}\n".encode() + b"".join(b"FRAME\n" + f for f in frames)


def with_box(movie, box):
    """Adds a box to the sample entry of a movie whose index comes last."""
    movie = bytearray(movie)
    at = movie.rindex(b"moov")
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = movie.index(name, at)
        (size,) = struct.unpack_from(">I", movie, at - 4)
        struct.pack_into(">I", movie, at - 4, size + len(box))
    movie[at - 4 + size : at - 4 + size] = box
    return movie


class ClipTest(ProgramTest):
    """The right score is that of Y4M files which hold the frames that should meet, one to one."""

    def source(self, name, times, tags="F25:1"):
        return self.write(name, clip([picture(t) for t in times], tags))

    def encode(self, name, times, tags="F25:1"):
        return self.write(name, clip([picture(t, 9) for t in times], tags))

    def ffmpeg(self, arguments, output):
        command = ["ffmpeg", "-nostdin", "-y", "-v", "error", *arguments.split(), output]
        subprocess.run(command, cwd=self.folder, check=True)
        return output

    def read(self, name):
        return (self.folder / name).read_bytes()

    def result(self, *arguments, **options):
        return self.score(*arguments, "--fabric", "cpu", **options)["results"][0]

    def assert_same_scores(self, result, expected):
        self.assertEqual({**result["per_frame"], "frame": 0}, {**expected["per_frame"], "frame": 0})

    def assert_pairs(self, result, reference_times, distorted_times):
        pair = self.source("want-ref.y4m", reference_times), self.encode("want-dis.y4m", distorted_times)
        self.assert_same_scores(result, self.result(*pair, "--pair", "order"))

    def assert_warns(self, result, *words):
        self.assertEqual(len(result["warnings"]), len(words), result["warnings"])
        for warning, word in zip(result["warnings"], words, strict=True):
            self.assertIn(word, warning)
