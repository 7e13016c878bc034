"""Places steps, explains the plan, and measures a table."""

import json

from program import ProgramTest

CLIPS = ["ref.y4m", "dis.y4m", "--metric", "psnr", "--metric", "motion", "--frames", "0:2"]


def table(**fabrics):
    def steps(seconds):
        return {"steps": {step: {"any": {"seconds": {"per_unit": seconds}}} for step in ("psnr", "motion")}}

    return json.dumps(
        {"format": 1, "fabrics": {name: steps(cost) for name, cost in fabrics.items()}}
    ).encode()


class Placement(ProgramTest):
    def report(self, *arguments):
        done = self.isobit("score", *CLIPS, *arguments, "--json", "-")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout), done.stderr.decode()

    def test_place_splits_a_run_and_changes_no_score(self):
        plain, _ = self.report("--scale", "32x24", "--fabric", "cpu")
        split, _ = self.report("--scale", "32x24", "--place", "psnr=emulator", "--place", "conform=reference")
        self.assertEqual(split["results"], plain["results"])
        self.assertEqual(
            split["run"]["steps"],
            {
                "psnr": "emulator",
                "fingerprint": "emulator",
                "motion": "cpu",
                "conform": "reference",
                "decode": "cpu",
            },
        )
        self.assertFalse({"plans", "energy"} & set(split["run"]))

    def test_bad_wishes_are_refused(self):
        self.assert_refused(2, ["STEP=FABRIC", "vif"], "score", *CLIPS, "--place", "vmaf=cpu")
        self.assert_refused(2, ["--place psnr=gpu"], "score", *CLIPS, "--place", "psnr=gpu")
        self.assert_refused(2, ["time|energy"], "score", *CLIPS, "--optimize", "money")
        self.assert_refused(
            2, ["one device"], "score", *CLIPS, "--fabric", "emulator", "--place", "psnr=cuda"
        )
        self.assert_refused(1, ["cuda:99"], "score", *CLIPS, "--place", "psnr=cuda:99")
        self.assert_refused(2, ["--size 64"], "calibrate", "--size", "64")
        self.assert_refused(1, ["missing/costs.json"], "calibrate", "--costs", "missing/costs.json")

    def test_explain_gives_the_figures_and_auto_leaves_software_alone(self):
        costs = self.write("costs.json", table(cpu=1e-3, emulator=0))
        report, errors = self.report("--costs", costs, "--explain", "--threads", "1", "--optimize", "energy")
        (plan,) = report["run"]["plans"]
        self.assertEqual((plan["optimize"], plan["steps"]["psnr"]["fabric"]), ("time", "cpu"))
        self.assertAlmostEqual(plan["total"]["seconds"], 2 * 2 * 64 * 48 * 1e-3)
        self.assertIn("placed by time", errors)
        summary = self.isobit("score", *CLIPS, "--costs", costs, "--explain", "--threads", "1").stdout
        self.assertRegex(summary.decode(), r"psnr +cpu +6144.0 ms")

    def test_an_unusable_table_is_ignored_with_a_notice(self):
        for name in ["missing.json", self.write("cut.json", table(cpu=1)[:-3])]:
            self.assertRegex(self.report("--costs", name)[1], f"^isobit: .*ignored: {name}: .*\n$")

    def test_the_meter_gives_a_figure_or_a_reason(self):
        cpu = self.report("--meter")[0]["run"]["energy"]["fabrics"]["cpu"]
        self.assertEqual(cpu["joules"] is None, bool(cpu.get("reason")))
        self.assertIn(b"energy of cpu: ", self.isobit("score", *CLIPS, "--meter").stdout)

    def test_calibrate_keeps_a_table_that_auto_reads(self):
        done = self.isobit(
            "calibrate", "--quick", "--size", "64x48", "--metric", "psnr", "--fabric", "emulator"
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn(b"break-even", done.stdout)
        (kept,) = self.folder.glob(".cache/isobit/costs/*")
        fabrics = json.loads(kept.read_text())["fabrics"]
        shared = {"psnr", "conform", "search", "idct", "sse", "blake3"}
        self.assertEqual(set(fabrics["cpu"]["steps"]), shared | {"read"})
        self.assertEqual(set(fabrics["emulator"]["steps"]), shared | {"open", "pin", "stage", "transfer"})
        (plan,) = self.report("--explain")[0]["run"]["plans"]
        self.assertEqual(plan["costs"], str(kept))
        self.assertGreater(plan["steps"]["psnr"]["on_cpu"]["seconds"], 0)
        self.assertIsNone(plan["steps"]["motion"]["on_cpu"])

    def test_calibrate_refuses_a_bad_clip_before_it_times_anything(self):
        done = self.isobit("calibrate", "--clip", "absent.mp4")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr.decode(), "^isobit: absent.mp4: .*\n$")

    def test_the_default_calibration_times_the_dispatch_of_tasks(self):
        done = self.isobit("calibrate", "--quick", "--size", "64x48", "--fabric", "cpu", "--costs", "t.json")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("dispatch", json.loads((self.folder / "t.json").read_text())["fabrics"]["cpu"]["steps"])

    def test_a_step_may_have_its_metrics_short_name(self):
        steps = self.report("--metric", "ssim", "--place", "ssim=reference")[0]["run"]["steps"]
        self.assertEqual(steps["float_ssim"], "reference")

    def test_pack_and_verify_place_their_steps(self):
        def run(*arguments):
            done = self.isobit(*arguments, "--source", "ref.y4m", "--json", "-")
            self.assertEqual(done.returncode, 0, done.stderr)
            return json.loads(done.stdout)

        plain = run("pack", "-o", "a", "--range", "1")
        split = run("pack", "-o", "b", "--range", "1", "--place", "sse=emulator", "--explain")
        self.assertEqual(split["root"], plain["root"])
        self.assertEqual((split["run"]["steps"]["sse"], split["run"]["steps"]["search"]), ("emulator", "cpu"))
        self.assertIn(
            "emulator", [plan["steps"].get("sse", {}).get("fabric") for plan in split["run"]["plans"]]
        )
        self.assertIn("energy", run("verify", "b", "--meter")["run"])
        self.assertEqual(run("verify", "a", "--place", "sse=emulator")["run"]["steps"]["sse"], "emulator")
