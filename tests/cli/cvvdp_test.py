import json
import struct

from program import ProgramTest

SHIFTS = {"420": (1, 1), "422": (1, 0), "444": (0, 0)}


def planes(t, noise, width, height, chroma, depth):
    """Moving waves that pass both ends of the limited range, with some flicker and noise in the encode."""
    sizes = [(width, height)]
    if chroma != "mono":
        sizes += [(-(-width >> SHIFTS[chroma][0]), -(-height >> SHIFTS[chroma][1]))] * 2

    def sample(p, x, y):
        wave = abs(((x + t) * (5 + p) + y * (3 + 2 * p) + (x * y >> 4) + 90 * p) % 480 - 240)
        return min(255, wave + (x * x + 7 * y * y + t * t + p) % 11 * noise // 10 + t % 2 * noise // 4)

    return [
        [[sample(p, x, y) << (depth - 8) for x in range(w)] for y in range(h)]
        for p, (w, h) in enumerate(sizes)
    ]


def clip(noise, frames=6, width=38, height=27, chroma="420", depth=8, rate=25, full=False):
    tags = f"F{rate}:1 C{chroma}" + (f"p{depth}" if depth > 8 else "") + (" XCOLORRANGE=FULL" if full else "")
    data = f"YUV4MPEG2 W{width} H{height} {tags}\n".encode()
    for t in range(frames):
        codes = [
            code for plane in planes(t, noise, width, height, chroma, depth) for row in plane for code in row
        ]
        data += b"FRAME\n" + struct.pack(f"<{len(codes)}{'H' if depth > 8 else 'B'}", *codes)
    return data


# The values are those of a plain model in doubles, with exact curves and powers. The sizes meet both of the
# pyramid's odd last columns, and a band that is too small to blur.
KNOWN = [
    ({}, "standard_4k", 9.466912),
    ({"frames": 1}, "standard_fhd", 9.488060),
    ({"width": 37, "height": 22, "rate": 60, "frames": 18}, "standard_hmd", 8.258300),
    ({"chroma": "422", "depth": 10, "rate": 24}, "standard_hdr_pq", 7.717484),
    ({"chroma": "444", "depth": 12, "full": True}, "standard_hdr_hlg", 8.180671),
    ({"chroma": "mono", "width": 8, "height": 8}, "standard_phone", 8.639474),
]
PAIR = ["ref.y4m", "dis.y4m"]
CVVDP = ["--metric", "cvvdp"]


class Cvvdp(ProgramTest):
    def pair(self, **shape):
        self.write("ref.y4m", clip(0, **shape))
        self.write("dis.y4m", clip(12, **shape))

    def report(self, *arguments):
        done = self.isobit(*arguments, "--json", "-")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def result(self, *arguments, metric="cvvdp"):
        return self.report("score", *PAIR, "--metric", metric, *arguments)["results"][0]

    def test_it_gives_the_known_values(self):
        for shape, display, value in KNOWN:
            with self.subTest(display):
                self.pair(**shape)
                result = self.result(metric=f"cvvdp=display={display}")
                self.assertAlmostEqual(result["aggregate"]["cvvdp"], value, delta=3e-4)
                self.assertEqual(result["viewing"][0]["display"], display)

    def test_a_copy_scores_ten_and_a_ladder_scores_each_rung_as_alone(self):
        self.pair()
        alone = self.result()
        for fabric in ("reference", "cpu", "emulator"):
            copy, rung = self.report("score", "ref.y4m", *PAIR, *CVVDP, "--fabric", fabric)["results"]
            self.assertEqual((copy["aggregate"], copy["per_frame"]["cvvdp"]), ({"cvvdp": 10}, [10] * 6))
            self.assertEqual(rung, alone)

    def test_ranges_merge_to_the_whole(self):
        self.pair(frames=20)
        whole = self.result()
        names = []
        for frames in ("0:1", "1:3", "3:13", "13:"):
            names.append(f"{len(names)}.json")
            self.write(
                names[-1], json.dumps(self.report("score", *PAIR, *CVVDP, "--frames", frames)).encode()
            )
        self.assertEqual(self.report("merge", *names)["results"][0], whole)

    def test_subsampling_keeps_each_value_and_pools_those_that_it_keeps(self):
        self.pair()
        values = self.result()["per_frame"]["cvvdp"]
        self.assertEqual(self.result("--subsample", "2")["per_frame"]["cvvdp"], values[::2])
        self.assertEqual(self.result("--subsample", "6")["aggregate"]["cvvdp"], values[0])

    def test_the_summary_and_gates_take_the_aggregate(self):
        self.pair()
        result = self.result()
        jod, mean = result["aggregate"]["cvvdp"], result["pooled"]["cvvdp"]["mean"]
        self.assertLess(jod, mean - 1e-3)
        summary = self.isobit("score", *PAIR, *CVVDP).stdout.decode()
        self.assertIn(f"{jod:.4f}", summary)
        self.assertIn("standard_4k, at 75.4 pixels a degree", summary)
        for gate, status in ((f"cvvdp={jod}", 0), (f"cvvdp={mean}", 1), (f"cvvdp.mean={mean}", 0)):
            self.assertEqual(
                self.isobit("score", *PAIR, *CVVDP, "--fail-under", gate).returncode, status, gate
            )

    def test_the_rate_is_the_references_unless_it_is_given(self):
        self.pair(rate=50)
        fast = self.result()["per_frame"]
        self.pair(rate=0)
        self.assert_refused(1, ["frame rate", "fps="], "score", *PAIR, *CVVDP)
        self.assertEqual(self.result(metric="cvvdp=fps=50")["per_frame"], fast)
        self.pair(rate=0, frames=1)
        still = self.result(metric="cvvdp=display=standard_fhd")
        self.assertAlmostEqual(still["aggregate"]["cvvdp"], KNOWN[1][2], delta=3e-4)

    def test_the_references_transfer_chooses_the_display(self):
        self.pair(depth=10)
        for transfer in ("pq", "hlg"):
            tags = ["--reference-transfer", transfer, "--distorted-transfer", transfer]
            self.assertEqual(self.result(*tags)["viewing"][0]["display"], f"standard_hdr_{transfer}")
            metric = ["--metric", "cvvdp=display=standard_4k"]
            self.assert_refused(1, ["ref.y4m", f"standard_hdr_{transfer}"], "score", *PAIR, *metric, *tags)
        metric = ["--metric", "cvvdp=display=standard_hdr_pq"]
        self.assert_refused(
            1, ["SDR", "standard_4k"], "score", *PAIR, *metric, "--reference-transfer", "srgb"
        )

    def test_it_alone_scores_sdr_against_hdr(self):
        self.pair(depth=10)
        tags = ["--reference-transfer", "pq", "--distorted-transfer", "srgb"]
        mixed = self.result(*tags)
        self.assertIn("to PQ", "".join(mixed["conversions"]))
        self.assertLess(mixed["aggregate"]["cvvdp"], self.result(*tags[:3], "pq")["aggregate"]["cvvdp"])
        self.assert_refused(1, ["cannot be compared"], "score", *PAIR, *CVVDP, "--metric", "psnr", *tags)

    def test_other_pixels_in_a_degree_show_in_the_name(self):
        self.pair()
        self.assertEqual(self.result(metric="cvvdp=ppd=30")["viewing"][0]["ppd"], 30)
        self.assertEqual(list(self.result(metric="cvvdp=ppd=30")["aggregate"]), ["cvvdp_ppd_30"])

    def test_synthetic_frames_have_a_rate(self):
        done = self.isobit("bench", *CVVDP, "--size", "64x48", "--seconds", "0.01", "--fabric", "cpu")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_it_refuses_what_is_past_its_limits(self):
        for option in ("ppd=7", "ppd=201", "fps=0.5", "fps=241", "display=crt"):
            self.assert_refused(2, [option.partition("=")[0]], "score", *PAIR, "--metric", f"cvvdp={option}")
        self.pair(height=7)
        self.assert_refused(1, ["ref.y4m", "8x8"], "score", *PAIR, *CVVDP)
