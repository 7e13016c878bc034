"""What the command-line tests share: the program, and small clips to give it."""

import functools
import json
import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.environ["ISOBIT"]
FEATURES = ["--metric", "vif", "--metric", "adm", "--metric", "motion", "--metric", "psnr"]


def output_of(*arguments):
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "XDG_CACHE_HOME": cache}
        return subprocess.check_output([PROGRAM, *arguments], env=environment, text=True, timeout=600)


@functools.cache
def arithmetic_versions():
    listed = output_of("score", "--list-metrics").partition("Arithmetic versions:")[2].partition("\n\n")[0]
    return {name: int(version) for name, version in re.findall(r"(\w+)=(\d+)", listed)}


@functools.cache
def built_in_models():
    return set(re.findall(r"(?m)^(\S+) .* built in$", output_of("models")))


def has_nvidia_gpu():
    """Asks the system and not isobit, so that a fault in isobit's set-up cannot pass for an absent GPU."""
    return Path("/dev/nvidiactl").exists() and os.environ.get("CUDA_VISIBLE_DEVICES") != ""


@functools.cache
def gpus():
    """The fabrics that are real GPUs. It fails where the machine has one that isobit cannot use."""
    listing = output_of("fabrics")
    states = dict(re.findall(r"(?m)^(\w+:\d+) +(\w+)", listing))
    found = [name for name, state in states.items() if state != "software"]
    wanted = {"cuda", "vulkan"} if has_nvidia_gpu() else set()
    if any(states[name] != "qualified" for name in found) or wanted - {name.split(":")[0] for name in found}:
        raise AssertionError(f"a GPU is present, but isobit cannot use it:\n{listing}")
    return found


def frames(count, noise=0, width=64, height=48):
    """Raw 4:2:0 frames of a moving pattern, with seeded noise."""
    seeded = random.Random(noise)
    size = width * height * 3 // 2
    return [
        bytes((i % width * 3 + i // width * 2 + t * t) % 200 + seeded.randint(0, noise) for i in range(size))
        for t in range(count)
    ]


def y4m(count, noise=0, width=64, height=48, tags="F25:1 C420"):
    header = f"YUV4MPEG2 W{width} H{height} {tags}\n".encode()
    return header + b"".join(b"FRAME\n" + frame for frame in frames(count, noise, width, height))


class ProgramTest(unittest.TestCase):
    """Runs in a fresh folder that holds ref.y4m and dis.y4m."""

    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        self.write("ref.y4m", y4m(8))
        self.write("dis.y4m", y4m(8, noise=9))

    def write(self, name, contents):
        (self.folder / name).write_bytes(contents)
        return name

    def isobit(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        environment = {**os.environ, "XDG_CACHE_HOME": str(self.folder / ".cache")}
        return subprocess.run(
            [PROGRAM, *arguments], cwd=self.folder, env=environment, timeout=600, check=False, **options
        )

    def score(self, *arguments, **options):
        done = self.isobit("score", *arguments, *FEATURES, "--json", "-", **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def assert_refused(self, status, words, *arguments):
        done = self.isobit(*arguments)
        self.assertEqual(
            (done.returncode, done.stdout, done.stderr.count(b"\n")), (status, b"", 1), done.stderr
        )
        for word in words:
            self.assertIn(word, done.stderr.decode())
