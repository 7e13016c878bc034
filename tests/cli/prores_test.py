"""ProRes gives one report, whichever fabric decodes it."""

from clips import ClipTest

PICTURES = "-f lavfi -i testsrc2=s=64x48:r=25:d=2.4"
ON_DEVICE = ("--fabric", "emulator", "--decode", "gpu")


class Prores(ClipTest):
    def setUp(self):
        super().setUp()
        self.ffmpeg(f"{PICTURES} -c:v prores_aw -profile:v 3", "master.mov")
        self.ffmpeg(f"{PICTURES} -c:v prores_aw -profile:v 0", "proxy.mov")

    def run_on_device(self, *arguments):
        """Checks the report against the CPU's, and returns its account of the run."""
        cpu = self.score(*arguments, "--metric", "psnr", "--fabric", "cpu")
        device = self.score(*arguments, "--metric", "psnr", *ON_DEVICE)
        self.assertEqual({**device, "run": 0}, {**cpu, "run": 0})
        return device["run"]

    def test_a_device_decodes_whole_files_and_ranges(self):
        self.ffmpeg("-i proxy.mov -c copy", "proxy.mkv")
        for arguments in (["proxy.mov"], ["proxy.mkv", "--frames", "50:55"]):
            run = self.run_on_device("master.mov", *arguments)
            self.assertEqual(
                (run["steps"]["decode"], run["fallbacks"], run["host_copies"]), ("emulator", [], 0)
            )
        self.assertGreater(run["skipped_frames"], 0)

    def test_other_codecs_stay_on_the_cpu_where_the_device_has_no_decoder(self):
        rung = self.ffmpeg(f"{PICTURES} -preset ultrafast", "rung.mp4")
        run = self.run_on_device("master.mov", rung, "--frames", "0:4")
        self.assertEqual(run["steps"]["decode"], "cpu+emulator")
        self.assertIn("no usable video decoder", run["fallbacks"][0])

    def test_the_cpu_goes_on_where_the_frames_change(self):
        self.ffmpeg("-i master.mov -frames:v 20 -c copy", "a.mov")
        self.ffmpeg("-ss 0.8 -i master.mov -c:v prores_ks -mbs_per_slice 1", "b.mov")
        self.write("list.txt", b"file a.mov\nfile b.mov\n")
        run = self.run_on_device("master.mov", self.ffmpeg("-f concat -i list.txt -c copy", "joined.mov"))
        self.assertEqual(run["steps"]["decode"], "cpu+emulator")
        self.assertIn("joined.mov is decoded on the CPU from frame 20", run["fallbacks"][0])
