"""Runs the program on a Vulkan device that is sound, that goes wrong, or that is not there."""

import json
import os
import shutil
from unittest import mock

from program import ProgramTest

ARGUMENTS = ["score", "ref.y4m", "dis.y4m", "--metric", "motion", "--metric", "psnr", "--json", "-"]


class Vulkan(ProgramTest):
    def own_loader(self, **variables):
        """The program takes the folder's libvulkan.so.1."""
        search = os.pathsep.join(filter(None, [str(self.folder), os.environ.get("LD_LIBRARY_PATH")]))
        return mock.patch.dict(os.environ, LD_LIBRARY_PATH=search, **variables)

    def run_on_vulkan(self):
        """The report's `run`, once its results are known to be the CPU's."""
        done = self.isobit(*ARGUMENTS, "--fabric", "vulkan")
        self.assertEqual(done.returncode, 0, done.stderr)
        report = json.loads(done.stdout)
        on_cpu = json.loads(self.isobit(*ARGUMENTS, "--fabric", "cpu").stdout)
        self.assertEqual(report["results"], on_cpu["results"])
        for fallback in report["run"]["fallbacks"]:
            self.assertIn(fallback, done.stderr.decode())
        return report["run"]

    def run_with_fault(self, function):
        shutil.copy(os.environ["FAULTY_LOADER"], self.folder / "libvulkan.so.1")
        # What a device that hangs may still be using is never freed.
        leaks = ":detect_leaks=0" if function == "vkWaitForFences" else ""
        with self.own_loader(FAULT=function, ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + leaks):
            return self.run_on_vulkan()

    def test_a_wrong_translation_keeps_its_kernel_on_the_cpu(self):
        run = self.run_with_fault("vkCreateShaderModule")
        self.assertEqual((run["steps"]["motion"], run["steps"]["psnr"]), ("cpu", "vulkan:0"))
        (fallback,) = run["fallbacks"]
        self.assertRegex(fallback, "motion runs on the CPU, since vulkan:0 did not qualify.*differ")

    def test_the_cpu_finishes_after_a_failure(self):
        self.assertEqual(self.run_on_vulkan()["fallbacks"], [])
        causes = {
            "vkQueueSubmit": "the device was lost",
            "vkAllocateMemory": "out of device memory",
            "vkWaitForFences": "the device did not answer",
        }
        for function, cause in causes.items():
            (fallback,) = self.run_with_fault(function)["fallbacks"]
            self.assertRegex(fallback, f"the CPU finished the run.*{cause}")

    def after_losing_the_device(self, *arguments):
        """The command's standard error."""
        shutil.copy(os.environ["FAULTY_LOADER"], self.folder / "libvulkan.so.1")
        with self.own_loader(FAULT="vkQueueSubmit"):
            done = self.isobit(*arguments, "--fabric", "vulkan")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn(b"the device was lost", done.stderr)
        return done.stderr.decode()

    def test_vmaf_finishes_without_a_lost_device(self):
        vmaf = [
            "vmaf",
            "-r",
            "ref.y4m",
            "-d",
            "dis.y4m",
            "-n",
            "--feature",
            "motion",
            "--feature",
            "psnr",
            "--csv",
        ]
        self.run_on_vulkan()
        self.assertIn("the CPU finished", self.after_losing_the_device(*vmaf, "-o", "lost.csv"))
        self.isobit(*vmaf, "-o", "cpu.csv", "--fabric", "cpu")
        self.assertEqual((self.folder / "lost.csv").read_text(), (self.folder / "cpu.csv").read_text())

    def test_pack_and_verify_record_a_lost_device(self):
        self.isobit("pack", "--source", "ref.y4m", "-o", "cpu", "--fabric", "cpu")
        for command in [["pack", "-o", "lost"], ["verify", "lost"]]:
            self.after_losing_the_device(*command, "--source", "ref.y4m", "--json", "out.json")
            run = json.loads((self.folder / "out.json").read_text())["run"]
            self.assertIn("the device was lost", run["fallbacks"][0])
        self.assertEqual(*[(self.folder / name / "receipt.json").read_text() for name in ("lost", "cpu")])

    def test_calibrate_leaves_out_what_a_lost_device_did_not_time(self):
        calibrate = ["calibrate", "--quick", "--size", "64x48", "--metric", "psnr", "--costs", "costs.json"]
        self.assertIn("psnr is not timed on vulkan:0", self.after_losing_the_device(*calibrate))
        fabrics = json.loads((self.folder / "costs.json").read_text())["fabrics"]
        self.assertEqual([name for name in fabrics if "psnr" in fabrics[name]["steps"]], ["cpu"])

    def test_damaged_pipelines_are_compiled_again(self):
        self.run_on_vulkan()
        kept = list((self.folder / ".cache/isobit/pipelines").iterdir())
        self.assertTrue(kept)
        for file in kept:
            file.write_bytes(b"junk" * 40)
        self.assertEqual(self.run_on_vulkan()["fallbacks"], [])
        self.assertFalse(any(file.read_bytes().startswith(b"junk") for file in kept))

    def test_a_missing_loader_or_driver_gets_one_line(self):
        with mock.patch.dict(os.environ, VK_ICD_FILENAMES="none", VK_DRIVER_FILES="none"):
            self.assert_refused(
                1, ["vulkan:0 is not available", "no driver"], *ARGUMENTS, "--fabric", "vulkan"
            )
        self.write("libvulkan.so.1", b"")
        with self.own_loader():
            self.assert_refused(1, ["no usable Vulkan loader"], *ARGUMENTS, "--fabric", "vulkan")
            self.assertEqual(self.score("ref.y4m", "dis.y4m")["run"]["fallbacks"], [])
