"""Holds every score to the bits that pins.txt records for its arithmetic versions.

It needs only Python, so it also runs by itself on a machine with a GPU:

    pins_test.py PROGRAM [FABRIC...]    checks those fabrics, or else the CPU and every GPU
    pins_test.py PROGRAM --add          pins new cases and raised versions, and never changes a pin
"""

import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    os.environ["ISOBIT"] = str(Path(shutil.which(sys.argv[1]) or sys.argv[1]).absolute())

import pinned_clips
from pinned_cases import CASES, MODELS
from program import PROGRAM, arithmetic_versions, built_in_models, gpus

PINS = Path(__file__).with_name("pins.txt")
PIN = r"([0-9a-f]{32}) (\S+) (\S+)"
STATISTICS = ["mean", "harmonic_mean", "min", "max", "p1", "p5", "median"]
RULE = (
    "A change to any bit of a score must raise its arithmetic version; then run `pins_test.py PROGRAM --add`."
)


def read_pins():
    """By a case's name and its versions."""
    pins = {}
    for digest, versions, name in re.findall(f"(?m)^{PIN}$", PINS.read_text()):
        if pins.setdefault((name, versions), digest) != digest:
            raise AssertionError(f"{name} has two pins for {versions}. {RULE}")
    return pins


def key_of(case):
    return case.name, ",".join(f"{name}={arithmetic_versions()[name]}" for name in sorted(case.arithmetic))


def digest_of(result):
    """Covers the scores of the frames, through the report's own digest, and what is pooled from them."""
    pooled = {series: [values[name] for name in STATISTICS] for series, values in result["pooled"].items()}
    text = json.dumps([result["digest"], pooled, result.get("aggregate", {})], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Runner:
    def __init__(self):
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self.temporary.name)
        (self.folder / "made-up.json").write_bytes(pinned_clips.model())
        self.paths = {}

    def path(self, clip, distorted):
        if (clip, distorted) not in self.paths:
            self.paths[clip, distorted] = path = self.folder / f"{len(self.paths)}.y4m"
            path.write_bytes(pinned_clips.y4m(clip, distorted))
        return self.paths[clip, distorted]

    def score(self, fabric, arguments):
        """The digest, or else what went wrong."""
        done = subprocess.run(
            [PROGRAM, "score", *arguments, "--fabric", fabric, "--json", "-"],
            cwd=self.folder,
            env={**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache")},
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        if done.returncode != 0:
            return f"status {done.returncode}: {done.stderr.strip()}"
        report = json.loads(done.stdout)
        steps, fallbacks = report["run"]["steps"], report["run"]["fallbacks"]
        if fallbacks or not any(place.startswith(fabric) for place in steps.values()):
            return f"not computed there: {steps} {fallbacks}"
        return digest_of(report["results"][0])

    def digests(self, cases, fabric):
        runs = [[self.path(c.reference, False), self.path(c.distorted, True), *c.arguments] for c in cases]
        with ThreadPoolExecutor(min(8, os.cpu_count())) as pool:
            return dict(zip(cases, pool.map(functools.partial(self.score, fabric), runs), strict=True))


class Pins(unittest.TestCase):
    fabrics = ()

    @classmethod
    def setUpClass(cls):
        cls.runner = Runner()
        cls.addClassCleanup(cls.runner.temporary.cleanup)
        cls.pins = read_pins()

    def assert_pinned(self, cases):
        faults = [
            f"{case.name} on {fabric}: {digest}, not {self.pins.get(key_of(case))}"
            for fabric in self.fabrics or ["cpu", *gpus()]
            for case, digest in self.runner.digests(cases, fabric).items()
            if digest != self.pins.get(key_of(case))
        ]
        self.assertFalse(bool(faults), "\n".join(["", *faults, RULE]))

    def test_metrics_prediction_and_conversions_keep_their_bits(self):
        self.assert_pinned([case for case in CASES if not case.model])

    def test_the_models_of_netflix_keep_their_bits(self):
        self.assert_pinned([case for case in CASES if case.model in built_in_models()])
        if missing := sorted(MODELS.keys() - built_in_models()):
            self.skipTest(f"needs {', '.join(missing)}")

    def test_every_version_and_model_has_a_pin(self):
        # A metric needs a case of its own, since a model reads only some of its outputs.
        covered = {case.arithmetic[0] for case in CASES}
        self.assertEqual(covered, set(arithmetic_versions()), "pinned_cases.py must have cases for each")
        self.assertLessEqual(built_in_models(), set(MODELS), "pinned_cases.py must name each model")
        self.assertEqual([key_of(case) for case in CASES if key_of(case) not in self.pins], [], RULE)

    def test_no_pin_was_rewritten(self):
        log = ["git", "log", "--follow", "--patch", "--format=", "--no-color", "--", PINS.name]
        history = ""
        if shutil.which("git"):
            history = subprocess.run(log, cwd=PINS.parent, capture_output=True, text=True, check=False).stdout
        if not history:
            self.skipTest("needs the history of pins.txt")
        # The newest commit comes first, so the digest that stays is the first that was ever recorded.
        first = {
            (name, versions): digest for digest, versions, name in re.findall(rf"(?m)^\+{PIN}$", history)
        }
        rewritten = [key for key, digest in self.pins.items() if first.get(key, digest) != digest]
        self.assertEqual(rewritten, [], f"Restore these pins. {RULE}")


def add_pins():
    pins, runner = read_pins(), Runner()
    cases = [case for case in CASES if not case.model or case.model in built_in_models()]
    digests = {key_of(case): digest for case, digest in runner.digests(cases, "cpu").items()}
    runner.temporary.cleanup()
    lines = {key: f"{digest} {key[1]} {key[0]}\n" for key, digest in digests.items()}
    faults = [
        line
        for key, line in lines.items()
        if pins.get(key, digests[key]) != digests[key] or not re.fullmatch(PIN, line.strip())
    ]
    if faults:
        sys.exit(f"Nothing was added, since these fail or differ from their pins:\n{''.join(faults)}{RULE}")
    with PINS.open("a") as file:
        file.writelines(line for key, line in lines.items() if key not in pins)


if __name__ == "__main__":
    if sys.argv[2:] == ["--add"]:
        add_pins()
    else:
        Pins.fabrics = sys.argv[2:]
        unittest.main(argv=sys.argv[:1], verbosity=2)
