"""What users stored with a release opens whole. None of these tests may skip."""

import hashlib
import json
import shutil
from pathlib import Path

import pinned_clips
from packages import PackageTest
from program import built_in_models

STORED = Path(__file__).parent.parent / "released"
CLIP = pinned_clips.Clip(96, 64, times=tuple(range(10)))
SOURCE = ["--source", "source.y4m", "--fabric", "cpu"]


class Released(PackageTest):
    def setUp(self):
        super().setUp()
        for release in ("0.1.0", "0.2.0"):
            shutil.copytree(STORED / release, self.folder, dirs_exist_ok=True)
        self.write("source.y4m", pinned_clips.y4m(CLIP, distorted=False))
        self.write("encode.y4m", pinned_clips.y4m(CLIP, distorted=True))
        self.write("made-up.json", pinned_clips.model())

    def assert_holds(self, found, stored, where="the report"):
        """Members may have been added to objects, but none is lost or changed."""
        if isinstance(stored, dict):
            for name, value in stored.items():
                self.assertIn(name, found, where)
                self.assert_holds(found[name], value, f"{where}.{name}")
        elif isinstance(stored, list):
            for item, value in zip(found, stored, strict=True):
                self.assert_holds(item, value, where)
        else:
            self.assertEqual(found, stored, where)

    def assert_scores_verify(self, *arguments):
        outcome = self.run_json("verify", *arguments, *SOURCE, "--key", "key.pub")
        self.assertEqual((outcome["faults"], outcome["trusted"]), ([], True))
        self.assertLessEqual({"signature", "hashes", "structure", "source"}, set(outcome["checked"]))
        self.assertEqual(("scores" in outcome["checked"], outcome["unchecked"]), (True, []))

    def test_the_signed_package_gives_its_vmaf(self):
        outcome = self.run_json("verify", "vmaf-package", "--key", "key.pub", "--fabric", "cpu")
        self.assertEqual((outcome["faults"], outcome["trusted"]), ([], True))
        self.assertEqual(outcome["id"], "ea692adb6dc8c6366dec01c578174fbb2b5857cc3ce45e6fcca768d03a97d17c")
        self.assertEqual(outcome["floors"][0]["mean"]["vmaf"], 83.20283892257513)

    def test_the_scores_of_packages_are_computed_again(self):
        self.assert_scores_verify("made-up-package", "--model", "made-up.json")
        if "vmaf_v0.6.1" in built_in_models():
            self.assert_scores_verify("vmaf-package")

    def test_the_package_with_sound_and_subtitles_verifies(self):
        self.assert_scores_verify("sound-package", "--model", "made-up.json")
        outcome = self.run_json("verify", "sound-package", "--fabric", "cpu")
        tracks = [(track["name"], track["bytes"]) for track in outcome["sounds"] + outcome["subtitles"]]
        self.assertEqual(tracks, [("sound-fr-aac", 2096), ("subtitles-fr", 40)])

    def test_the_scores_of_the_signed_report_are_computed_again(self):
        outcome = self.run_json("verify", "signed.json", *SOURCE, "--key", "key.pub")
        self.assertEqual((outcome["faults"], outcome["trusted"]), ([], True))
        self.assertEqual(outcome["checked"], ["signature", "hashes", "source", "scores"])

    def test_the_package_unpacks_to_the_same_bytes(self):
        for options, digest in {
            "": "2e3c60dba24e2e54edbf3ecf8e2a242f",
            "--refined": "6d5ba486885584e81896b01acc5f2db0",
            "--floor 0": "fdc77677381ed601730d2bc40770c52a",
        }.items():
            done = self.isobit("unpack", "vmaf-package", *options.split(), "--fabric", "cpu", "-o", "-")
            self.assertEqual((done.returncode, hashlib.sha256(done.stdout).hexdigest()[:32]), (0, digest))

    def test_the_key_signs_a_package_that_follows_the_old_one(self):
        self.assertEqual(self.isobit("unpack", "vmaf-package", "--floor", "0", "-o", "a.mp4").returncode, 0)
        options = ["--floor", "a.mp4", "--metric", "psnr", "--key", "key", "--parent", "vmaf-package"]
        self.run_json("pack", *SOURCE, *options, "-o", "next")
        outcome = self.run_json("verify", "next", "--key", "key.pub", "--fabric", "cpu")
        self.assertTrue(outcome["trusted"])
        self.assertEqual(outcome["parent"], json.loads(self.read("vmaf-package/receipt.json"))["id"])

    def test_the_reports_of_ranges_merge(self):
        stored = json.loads(self.read("whole.json"))
        del stored["run"]
        self.assert_holds(self.run_json("merge", "frames-4-10.json", "frames-0-4.json"), stored)

    def test_a_range_is_not_joined_to_one_of_this_release(self):
        options = ["--model", "made-up.json", "--metric", "psnr=enable_apsnr=true", "--fabric", "cpu"]
        report = self.run_json("score", "source.y4m", "encode.y4m", *options, "--frames", "4:10")
        self.write("new.json", json.dumps(report).encode())
        self.assert_refused(
            1, ["frames-0-4.json was made by isobit 0.1.0"], "merge", "new.json", "frames-0-4.json"
        )

    def test_the_cost_table_is_followed_though_another_machine_made_it(self):
        def assert_follows(name, side, fabric):
            options = ["--costs", name, "--explain", "--threads", "1", "--place", "psnr=emulator"]
            (plan,) = self.run_json("score", "source.y4m", "encode.y4m", "--metric=psnr", *options)["run"][
                "plans"
            ]
            self.assertEqual(plan["costs"], name)
            cost = table["fabrics"][fabric]["steps"]["psnr"]["small"]["seconds"]
            expected = cost["per_call"] + cost["per_unit"] * 96 * 64 * 10
            self.assertAlmostEqual(plan["steps"]["psnr"][side]["seconds"] / expected, 1)

        table = json.loads(self.read("costs.json"))
        assert_follows("costs.json", "on_cpu", "cpu")
        # A device's costs hold only for the driver that gave them, and the emulator's driver is the release.
        del table["fabrics"]["emulator"]["driver"]
        table["machine"] = "another"
        assert_follows(self.write("any.json", json.dumps(table).encode()), "on_device", "emulator")

    def test_the_module_runs(self):
        self.write("a", bytes(range(201)))
        launch = ["--buffer=a", "--buffer=zeros:201", "--buffer=words:7", "--scalar=201", "--print=2"]
        for fabric in "machine", "emulator":
            done = self.isobit(
                "wave", "run", "row-sad.wbin", "--kernel", "row_sad", "--fabric", fabric, *launch
            )
            self.assertEqual((done.returncode, int(done.stdout, 16)), (0, 7 + sum(range(201))))
