"""The command `isobit-verify`."""

import json
import tracemalloc

from forgery import SAMPLES, ForgeryTest, changed

from isobit_verify import verify


class Command(ForgeryTest):
    def test_it_says_what_it_checked_and_what_it_did_not(self):
        key = "--key", SAMPLES / "test-key.pub"
        done = self.second(0, "p", *key, "--json", "report.json", python=["-X", "importtime"])
        self.assertIn("Scores are not recomputed", done.stdout)
        self.assertNotRegex(done.stderr, r"\| +isobit\b")
        ours = json.loads((self.folder / "report.json").read_text())
        self.assertIn("scores", ours.pop("unchecked")[0])
        theirs = json.loads(self.isobit("verify", "p", *key, "--json", "-").stdout)
        self.assertEqual(ours, {name: theirs[name] for name in ours})

    def test_faults_and_bad_input(self):
        self.isobit("keygen", "other")
        self.assertIn(
            "receipt.json: is signed by another key", self.second(1, "p", "--key", "other.pub").stderr
        )
        self.assertIn("other: is not an Ed25519 public key", self.second(1, "p", "--key", "other").stderr)
        self.assertEqual(self.second(1, "absent").stderr, "isobit-verify: absent: is missing\n")
        self.assertIn("inside the package", self.second(2, "p", "--json", "p/report.json").stderr)
        self.assertIn("--force", self.second(2, "p", "--json", "other").stderr)
        for force in (["--force"], []):
            self.second(0, "p", "--json", "other", *force)
        self.write("\x1b[2J\n\udcff", b"")
        report = json.loads(self.second(1, "p", "--json", "-").stdout)
        self.assertEqual((report["ok"], report["faults"]), (False, [r"\x1b[2J\n\udcff: is not in the index"]))

    def test_stated_sizes_allocate_nothing(self):
        ((path, data),) = (file for file in self.files().items() if file[0].endswith(".base"))
        # A picture of 16384 by 16384, and a group of 2 GB.
        path = self.replace(
            path, data[:5] + b"\0\x40\0\x40" + data[9:10] + b"\1" + data[11:16] + b"\x3f" + data[17:]
        )
        index = self.load("index.json")
        for place in [(part, side) for part in ("source", "base") for side in ("width", "height")]:
            index = changed(index, place, 16384)
        self.seal(index)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assertEqual(
            [(fault.path, fault.cause) for fault in verify(self.package).faults], [(path, "ends early")]
        )
        self.assertLess(tracemalloc.get_traced_memory()[1], 2**24)
