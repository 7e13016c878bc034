"""`--csv -` gives each row as soon as it is final."""

import itertools
import os
import subprocess
import threading

from program import FEATURES, PROGRAM, ProgramTest, frames, y4m

SCORE = ["score", "--fabric", "cpu", *FEATURES, "ref.y4m"]


class Rows(ProgramTest):
    def test_rows_come_while_a_pipe_is_held_open(self):
        self.isobit(*SCORE, "dis.y4m", "--csv", "whole.csv")
        whole = (self.folder / "whole.csv").read_bytes().replace(b"dis.y4m", b"-").splitlines(keepends=True)
        start = y4m(5, noise=9)
        for fabric in ("cpu", "emulator"):
            command = [
                PROGRAM,
                "score",
                "ref.y4m",
                "-",
                *FEATURES,
                "--fabric",
                fabric,
                "--offset=0",
                "--csv=-",
            ]
            with subprocess.Popen(
                [*command, "--pair=order"], cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            ) as run:
                watchdog = threading.Timer(120, run.kill)
                watchdog.start()
                self.addCleanup(watchdog.cancel)
                run.stdin.write(start)
                run.stdin.flush()
                # The header and four rows come. The fifth frame's motion depends on the sixth.
                self.assertEqual([run.stdout.readline() for _ in range(5)], whole[:5])
                run.stdin.write(y4m(8, noise=9)[len(start) :])
                run.stdin.close()
                self.assertEqual((run.stdout.readlines(), run.wait()), (whole[5:], 0))

    def test_a_ladder_has_the_rows_of_its_file_under_one_header(self):
        grey = b"".join(b"FRAME\n" + frame[: 64 * 48] for frame in frames(6, 5))
        self.write("grey.y4m", b"YUV4MPEG2 W64 H48 F25:1 Cmono\n" + grey)
        self.write("small.y4m", y4m(4, width=48, height=36, tags="F25:2 C420"))
        ladder = [*SCORE, "grey.y4m", "gone.y4m", "dis.y4m", "small.y4m", "dis.y4m"]
        for flags in ([], ["--subsample=3"], ["--frames=3:7"], ["--pair=distorted"]):
            self.isobit(*ladder, *flags, "--csv", "c")
            header, *rows = (self.folder / "c").read_text().splitlines()
            streamed = self.isobit(*ladder, *flags, "--csv", "-").stdout.decode().splitlines()
            self.assertEqual((streamed[0], sorted(streamed[1:])), (header, sorted(rows)))
            paths = [path for path, _ in itertools.groupby(row.partition(",")[0] for row in rows)]
            self.assertEqual(paths, ["grey.y4m", "dis.y4m", "small.y4m", "dis.y4m"])

    def test_a_range_with_no_frame_has_its_header(self):
        done = self.isobit(*SCORE, "dis.y4m", "--frames=20:", "--allow-empty", "--csv", "-")
        self.assertRegex(done.stdout, rb"\Apath,frame,seconds,.*psnr_y.*\n\Z")

    def test_a_closed_pipe_loses_no_other_report(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for flags in ([], ["--json", "j"]):
            done = self.isobit(*SCORE, "dis.y4m", "--csv", "-", *flags, stdout=writer)
            self.assertEqual((done.returncode, done.stderr.count(b"cannot write")), (1, 1), done.stderr)
        self.assertIn(b"digest", (self.folder / "j").read_bytes())
