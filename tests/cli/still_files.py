"""Writes small stills, with any tags, from rows of pixels."""

import functools
import random
import struct
import subprocess
import zlib

from clips import ClipTest

WIDTH, HEIGHT = 128, 128
# Colorants under D50, as columns of X, Y and Z.
SRGB = [(0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.71410)]
ADOBE = [(0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457)]
P3 = [(0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407)]
# From linear sRGB.
TO_ADOBE = [(0.71513, 0.28487, 0), (0, 1, 0), (0, 0.04116, 0.95884)]
TO_P3 = [(0.82246, 0.17754, 0), (0.03319, 0.96681, 0), (0.01708, 0.07240, 0.91052)]


@functools.cache
def photo(seed=0, noise=0, width=WIDTH, height=HEIGHT):
    """Rows of RGB: slopes of colour under blocks of brightness, with seeded noise."""
    scene, grain = random.Random(seed), random.Random(noise)
    blocks = [scene.randint(0, 60) for _ in range(61)]
    return [
        [
            tuple(
                slope + blocks[(y // 8 * 17 + x // 8) % 61] + grain.randint(0, noise)
                for slope in (170 * x // width, 170 * y // height, 170 - 85 * x // width - 85 * y // height)
            )
            for x in range(width)
        ]
        for y in range(height)
    ]


def each(rows, change):
    return [[change(pixel, x, y) for x, pixel in enumerate(row)] for y, row in enumerate(rows)]


def srgb_light(signal):
    return signal / 12.92 if signal <= 0.04045 else ((signal + 0.055) / 1.055) ** 2.4


def srgb_signal(light):
    return light * 12.92 if light <= 0.0031308 else 1.055 * light ** (1 / 2.4) - 0.055


def recoded(rows, signal_of, matrix=((1, 0, 0), (0, 1, 0), (0, 0, 1))):
    """The same colours at 16 bits, with another curve and other primaries."""

    def change(pixel, _x, _y):
        light = [srgb_light(value / 255) for value in pixel]
        mixed = (sum(share * part for share, part in zip(row, light, strict=True)) for row in matrix)
        return tuple(round(65535 * signal_of(value)) for value in mixed)

    return each(rows, change)


def png(rows, depth=8, kind=None, **chunks):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    def line(row):
        values = [value for pixel in row for value in pixel]
        return b"\0" + struct.pack(f">{len(values)}{'B' if depth == 8 else 'H'}", *values)

    kind = kind or {1: 0, 2: 4, 3: 2, 4: 6}[len(rows[0][0])]
    return b"".join(
        [
            b"\x89PNG\r\n\x1a\n",
            chunk(b"IHDR", struct.pack(">IIBB3x", len(rows[0]), len(rows), depth, kind)),
            *(chunk(name.encode(), data) for name, data in chunks.items()),
            chunk(b"IDAT", zlib.compress(b"".join(map(line, rows)))),
            chunk(b"IEND", b""),
        ]
    )


def tiff(rows, **tags):
    """Uncompressed, at 8 bits. Further tags are named as in t274=6."""
    samples = bytes(value for row in rows for pixel in row for value in pixel)
    count = len(rows[0][0])
    values = {256: len(rows[0]), 257: len(rows), 258: 8, 259: 1, 262: 2 if count > 2 else 1, 273: 8}
    values |= {277: count, 278: len(rows), 279: len(samples)} | {int(t[1:]): v for t, v in tags.items()}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in sorted(values.items()))
    return (
        b"II*\0"
        + struct.pack("<I", 8 + len(samples))
        + samples
        + struct.pack("<H", len(values))
        + entries
        + bytes(4)
    )


def exif(orientation):
    return b"MM\0*" + struct.pack(">IHHHIH2xI", 8, 1, 274, 3, 1, orientation, 0)


def with_segment(jpeg, marker, data):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data + jpeg[2:]


def fixed(*numbers):
    return struct.pack(f">{len(numbers)}i", *(round(65536 * number) for number in numbers))


def parametric(kind, *numbers):
    return b"para" + struct.pack(">4xH2x", kind) + fixed(*numbers)


def tabulated(*points):
    return b"curv" + struct.pack(f">4xI{len(points)}H", len(points), *points) + bytes(len(points) % 2 * 2)


SRGB_CURVE = parametric(3, 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def profile(colorants, curve, space=b"RGB "):
    """An ICC profile that is called Sample. Without a curve, it has a look-up table."""
    tags = {b"desc": b"desc" + struct.pack(">4xI", 8) + b"Sample\0\0" + bytes(80)}
    for channel, colorant in zip((b"r", b"g", b"b"), colorants, strict=False):
        tags |= {channel + b"XYZ": b"XYZ \0\0\0\0" + fixed(*colorant), channel + b"TRC": curve}
    if not colorants:
        tags |= {b"kTRC": curve} if curve else {b"A2B0": b"mft1" + bytes(60)}
    table, body = b"", b""
    for name, data in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(body), len(data))
        body += data
    rest = b"\0\0\0\0\2\x10\0\0mntr" + space + b"XYZ " + bytes(12) + b"acsp" + bytes(88)
    rest += struct.pack(">I", len(tags)) + table + body
    return struct.pack(">I", 4 + len(rest)) + rest


def iccp(data):
    return b"icc\0\0" + zlib.compress(data)


class StillTest(ClipTest):
    def setUp(self):
        super().setUp()
        self.write("a.png", png(photo()))

    def tool(self, line):
        subprocess.run(line.split(), cwd=self.folder, check=True, capture_output=True)
        return line.split()[-1]

    def scores(self, reference, distorted, *arguments, **options):
        """PSNR and SSIMULACRA 2, among others, of the first picture."""
        result = self.result(reference, distorted, "--metric", "ssimulacra2", *arguments, **options)
        return {name: values[0] for name, values in result["per_frame"].items()}

    def assert_equal_pictures(self, reference, distorted):
        scores = self.scores(reference, distorted)
        self.assertEqual(scores["ssimulacra2"], 100)
        self.assertEqual(scores["psnr_y"], self.scores(distorted, distorted)["psnr_y"])

    def assert_close_pictures(self, reference, distorted, psnr=52, ssimulacra2=93):
        scores = self.scores(reference, distorted)
        self.assertGreater(min(value for name, value in scores.items() if name.startswith("psnr")), psnr)
        self.assertGreater(scores["ssimulacra2"], ssimulacra2)

    def assert_other_pictures(self, reference, distorted):
        self.assertLess(self.scores(reference, distorted)["psnr_y"], 47)
