"""Clips of a textured scene that moves, for what is decided from fields and edges."""

import functools
import random

from clips import ClipTest, clip

WIDTH, HEIGHT = 160, 96


@functools.cache
def canvas():
    """Rows of seeded noise, blurred until neighbours are alike."""
    seeded = random.Random(1)
    rows = [[seeded.randint(-300, 550) for _ in range(WIDTH + 400)] for _ in range(HEIGHT + 8)]
    for _ in range(4):
        rows = [[sum(row[x : x + 4]) // 4 for x in range(len(row) - 3)] for row in zip(*rows, strict=True)]
    return [bytes(min(max(sample, 16), 235) for sample in row) for row in rows]


def rows_at(t):
    """The luma at a moment. Its halves slide opposite ways, so no shift in time looks like one in space."""
    starts = [3 * t if y < HEIGHT // 2 else 380 - 3 * t for y in range(HEIGHT)]
    return [row[start : start + WIDTH] for row, start in zip(canvas(), starts, strict=False)]


def woven(top, bottom):
    """A 4:2:0 frame whose fields are of these two moments."""
    fields = rows_at(top), rows_at(bottom)
    luma = b"".join(fields[y % 2][y] for y in range(HEIGHT))
    return luma + bytes([100 + top % 50]) * (WIDTH * HEIGHT // 2)


class SceneTest(ClipTest):
    def scene(self, name, moments, tags="F25:1"):
        """Each moment is a number, or a pair of them for the top and the bottom field."""
        frames = [woven(*m) if isinstance(m, tuple) else woven(m, m) for m in moments]
        return self.write(name, clip(frames, tags + " A1:1", WIDTH, HEIGHT))

    def through(self, source, chain, name, coding="-c:v libx264 -preset ultrafast -crf 24"):
        return self.ffmpeg(f"-i {source} -vf {chain} {coding}", name)
