"""The program for Arm, under an emulator, gives the results of the program for this machine."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

NATIVE = os.environ["NATIVE"]
EMULATED = os.environ["EMULATED"]
SHARED = Path(os.environ["SHARED"])


def run(program, folder, *arguments):
    command = [program, *arguments, "--fabric", "cpu"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class DigestsTest(unittest.TestCase):
    def assert_same_results(self, folder):
        cases = json.loads((folder / "cases.json").read_text())
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(case["name"]):
                arguments = ["score", case["reference"], case["distorted"], *case["args"], "--json", "-"]
                want, got = (run(program, folder, *arguments) for program in (NATIVE, EMULATED))
                status = case["expect"].get("status", 1) if "error" in case["expect"] else 0
                self.assertEqual((want.returncode, got.returncode), (status, status), got.stderr)
                if status == 0:
                    self.assertEqual(json.loads(got.stdout)["results"], json.loads(want.stdout)["results"])

    def test_conformance(self):
        self.assert_same_results(SHARED / "conformance")

    def test_inputs(self):
        self.assert_same_results(SHARED / "inputs")

    def test_deliveries(self):
        self.assert_same_results(SHARED / "deliveries")

    def test_hdr(self):
        self.assert_same_results(SHARED / "hdr")

    def test_perceptual(self):
        self.assert_same_results(SHARED / "perceptual")

    def test_package(self):
        packages = []
        for program in (NATIVE, EMULATED):
            with tempfile.TemporaryDirectory() as folder:
                arguments = ["pack", "--source", "ref_25.mp4", "--floor", "dis_full_range.mp4", "--refine"]
                done = run(program, SHARED / "inputs", *arguments, "-o", folder)
                self.assertEqual(done.returncode, 0, done.stderr)
                packages.append(files(Path(folder)))
        self.assertIn(Path("receipt.json"), packages[0])
        self.assertEqual(packages[1], packages[0])


if __name__ == "__main__":
    unittest.main()
