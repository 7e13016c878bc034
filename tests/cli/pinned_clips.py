"""The inputs of the pinned scores. They are made with integers alone, so that they never change."""

import array
import functools
import json
import sys
from dataclasses import dataclass

# The scene is this much wider and taller than a frame, which pans across it.
MARGIN = 24


@dataclass(frozen=True)
class Clip:
    width: int = 232
    height: int = 184
    chroma: str = "420"
    depth: int = 8
    tags: str = "F25:1"
    times: tuple = (0, 1, 2)


def noise(x, y, seed):
    """A number from 0 to 255 that looks random."""
    mixed = (x * 0x9E3779B1 + y * 0x85EBCA77 + seed * 0xC2B2AE3D) & 0xFFFFFFFF
    return ((mixed ^ mixed >> 15) * 0x2C1B3C6D >> 20) & 255


def scene_row(y, width, height, plane):
    """16-bit samples: above, a faint slope for banding; below, grainy blocks from black to white."""
    if y < height // 3:
        return [(30 + 45 * plane) * 256 + x * 11 + y * 5 + noise(x, y, plane) // 2 for x in range(width)]
    return [
        min(65535, max(0, noise(x // 13, y // 9, plane) * 270 + noise(x, y, plane + 3) * 24 - 4700))
        for x in range(width)
    ]


def damage(row, y, height, plane):
    """The slope gets the steps of 8 bits. The rest is blurred, sharpened and made noisy, in stripes."""
    if y < height // 3:
        return [((30 + 45 * plane) * 256 + x * 11 + y * 5) & ~255 for x in range(len(row))]
    sides = [left + right for left, right in zip(row[:1] + row, row[1:] + row[-1:], strict=False)]
    if y // 16 % 4 < 2:
        return [sum(row[max(0, x - 6) : x + 7]) // 18 + 9000 for x in range(len(row))]
    if y // 16 % 4 == 2:
        changed = [sample * 2 - side // 2 for sample, side in zip(row, sides, strict=True)]
    else:
        changed = [sample + noise(x, y, plane + 6) * 40 - 5100 for x, sample in enumerate(row)]
    return [min(65535, max(0, sample)) for sample in changed]


@functools.cache
def scene(width, height, plane, distorted):
    if distorted:
        return [damage(row, y, height, plane) for y, row in enumerate(scene(width, height, plane, False))]
    return [scene_row(y, width, height, plane) for y in range(height)]


def plane_bytes(clip, plane, time, distorted):
    across = 2 if plane and clip.chroma != "444" else 1
    down = 2 if plane and clip.chroma == "420" else 1
    width, height = -(-clip.width // across), -(-clip.height // down)
    left, top = time * (time + 5) // 6 // across, time // 2 // down
    rows = scene(width + MARGIN, height + MARGIN, plane, distorted)[top : top + height]
    shift = 16 - clip.depth
    samples = array.array(
        "B" if clip.depth == 8 else "H", [s >> shift for row in rows for s in row[left : left + width]]
    )
    if sys.byteorder == "big":
        samples.byteswap()
    return samples.tobytes()


def y4m(clip, distorted):
    mono = clip.chroma == "mono"
    depth = "" if clip.depth == 8 else f"{'' if mono else 'p'}{clip.depth}"
    parts = [f"YUV4MPEG2 W{clip.width} H{clip.height} {clip.tags} C{clip.chroma}{depth}\n".encode()]
    for time in clip.times:
        parts += [
            b"FRAME\n",
            *(plane_bytes(clip, plane, time, distorted) for plane in range(1 if mono else 3)),
        ]
    return b"".join(parts)


def model():
    """A made-up model in libvmaf's format, which tests prediction in a build without Netflix's models."""
    features = ["adm2", "motion2", "vif_scale0", "vif_scale3"]
    vectors = [
        f"{noise(n, 0, 9) - 120}e-2 " + " ".join(f"{i}:{noise(n, i, 9) * 4}e-3" for i in (1, 2, 3, 4))
        for n in range(12)
    ]
    header = "svm_type nu_svr\nkernel_type rbf\ngamma 0.25\nnr_class 2\ntotal_sv 12\nrho -0.5\nSV\n"
    members = {
        "model_type": "LIBSVMNUSVR",
        "model": header + "".join(f"{vector} \n" for vector in vectors),
        "feature_names": [f"VMAF_integer_feature_{name}_score" for name in features],
        "norm_type": "linear_rescale",
        "slopes": [0.03125, 1.5, 0.03125, 1.25, 1.125],
        "intercepts": [-1.0, -0.5, 0.0, -0.125, -0.25],
        "score_clip": [0.0, 100.0],
        "score_transform": {"p0": 1.5, "p1": 1.25, "p2": -0.00390625, "out_gte_in": "true"},
    }
    return json.dumps({"model_dict": members}, sort_keys=True).encode()
