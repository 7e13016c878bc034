"""The lists of metrics and models agree with the command's, and with what a run gives."""

import os
import re
import subprocess
import unittest

from videos import make_video

import isobit


def printed(*arguments):
    return subprocess.run(
        [os.environ["ISOBIT"], *arguments], capture_output=True, text=True, check=True
    ).stdout


class Catalogue(unittest.TestCase):
    def test_the_metrics_are_those_of_the_command(self):
        names = re.findall(r"^([a-z]\w+)[ :]", printed("score", "--list-metrics"), re.MULTILINE)
        self.assertEqual([metric.name for metric in isobit.list_metrics()], names)

    def test_a_metric_gives_its_series_with_its_stated_defaults(self):
        videos = [make_video(2, noise, width=256, height=224) for noise in (0, 9)]
        metrics = {metric.name: metric for metric in isobit.list_metrics()}
        for name, better in [("psnr", "higher"), ("cambi", "lower"), ("vif", "higher")]:
            metric = metrics[name]
            stated = ":".join(f"{key}={one.default}" for key, one in metric.options.items() if one.default)
            report = isobit.score(*videos, metric=f"{name}={stated}")
            self.assertEqual((set(report.per_frame), metric.better), (set(metric.series), better))

    def test_the_models_are_those_of_the_command(self):
        rows = printed("models").splitlines()[1:]
        expected = [(row.split()[0], not row.endswith("missing")) for row in rows]
        models = isobit.list_models()
        self.assertEqual([(model.name, model.installed) for model in models], expected)
        self.assertEqual([model.name for model in models if "v0" in model.short_names], ["vmaf_v0.6.1"])


if __name__ == "__main__":
    unittest.main()
