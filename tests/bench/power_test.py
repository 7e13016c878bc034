"""The window over which bench/power.py reads a counter."""

import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
import power  # noqa: E402


class PowerTest(unittest.TestCase):
    def test_leaves_out_the_start_and_the_close(self):
        # Three seconds of loading, four of work and a half of closing.
        watts = [80] * 30 + [600] * 40 + [100] * 5
        updates = [((tick + 1) / 10, sum(watts[: tick + 1]) / 10) for tick in range(len(watts))]
        self.assertAlmostEqual(power.steady_watts(updates, 7.5, 4), 600)

    def test_refuses_a_counter_that_stands_still(self):
        with self.assertRaisesRegex(OSError, "did not move"):
            power.watch(lambda: 5.0, lambda: None, 4)


if __name__ == "__main__":
    unittest.main()
