"""float_ansnr and float_moment, against the values of libvmaf's code on the same clips."""

import json

import pinned_clips
from pinned_clips import Clip
from program import ProgramTest

FEATURES = ["float_ansnr", "float_moment"]
SERIES = [
    "float_ansnr",
    "float_anpsnr",
    *(f"float_moment_{end}" for end in ("ref1st", "dis1st", "ref2nd", "dis2nd")),
]
KNOWN = {
    Clip(96, 64): [
        20.0408261,
        29.626899,
        76.59733072916667,
        76.7978515625,
        10896.643229166666,
        10881.959635416666,
    ],
    Clip(61, 35, depth=10): [
        12.5357845,
        21.8457741,
        83.62599531615925,
        80.62459016393443,
        13145.886475409836,
        10935.120081967214,
    ],
    Clip(3, 3, "444", 12): [52.3404581, 60.6979439, 30.208333333333332, 30.0, 912.5737847222222, 900.0],
    Clip(70, 50, "444", 16): [
        15.8122311,
        25.6425121,
        74.93539397321429,
        73.94412946428571,
        10119.811814819335,
        9482.668982325962,
    ],
}


class FloatStatistics(ProgramTest):
    def values(self, reference, distorted):
        self.write("ref.y4m", reference)
        self.write("dis.y4m", distorted)
        flags = [f"--metric={name}" for name in FEATURES]
        done = self.isobit("score", "ref.y4m", "dis.y4m", *flags, "--fabric", "cpu", "--json", "-")
        return [json.loads(done.stdout)["results"][0]["per_frame"][name][0] for name in SERIES]

    def test_score_and_vmaf_give_the_values_of_libvmaf(self):
        for clip, expected in KNOWN.items():
            values = self.values(pinned_clips.y4m(clip, False), pinned_clips.y4m(clip, True))
            for value, known in zip(values[:2], expected[:2], strict=True):
                self.assertAlmostEqual(value, known, delta=5e-6, msg=clip)
            self.assertEqual(values[2:], expected[2:], clip)
            flags = [f"--feature={name}" for name in FEATURES]
            done = self.isobit(
                "vmaf", "-r", "ref.y4m", "-d", "dis.y4m", "-n", *flags, "--json", "-o", "/dev/stdout"
            )
            self.assertEqual(
                list(json.loads(done.stdout)["frames"][0]["metrics"].items()),
                [(name, round(value, 6)) for name, value in zip(SERIES, values, strict=True)],
            )

    def test_no_noise_and_no_signal_give_finite_scores(self):
        def flat(level):
            return b"YUV4MPEG2 W32 H32 F25:1 Cmono\nFRAME\n" + bytes([level]) * 1024

        self.assertEqual(self.values(flat(77), flat(77)), [60, 60, 77, 77, 77**2, 77**2])
        self.assertEqual(self.values(flat(128), flat(130))[0], -60)
