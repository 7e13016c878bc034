"""PyTorch's CUDA tensors give the digest of the same frames from NumPy."""

import unittest
from pathlib import Path

import numpy as np
from videos import make_video

import isobit
from isobit import _cuda

try:
    import torch
except ImportError:
    torch = None

# Of the GPU's clock: about 0.1 s, which is far longer than a call takes to reach its first read.
BUSY_CYCLES = 200_000_000


def upload(video):
    return tuple(torch.from_numpy(p.view(np.int16) if p.itemsize == 2 else p).cuda() for p in video)


@unittest.skipUnless(
    torch and torch.version.cuda and Path("/dev/nvidiactl").exists(), "needs PyTorch and a CUDA GPU"
)
class CudaTensors(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.videos = [make_video(40, noise, width=1280, height=720) for noise in (0, 9)]
        cls.expected = isobit.score(*cls.videos, fabric="cpu").digest
        cls.tensors = [upload(video) for video in cls.videos]
        # The first run loads programs, which waits for every stream and would hide a missing wait.
        isobit.score(*cls.tensors)

    def on_gpu(self, *videos, **options):
        device = _cuda.open_gpu(0).device
        copies = device.host_copies()
        report = isobit.score(*videos, **options)
        self.assertEqual((set(report.steps.values()), device.host_copies()), ({"cuda:0"}, copies))
        return report.digest

    def test_batches(self):
        self.assertEqual(self.on_gpu(*self.tensors), self.expected)

    def test_views_with_odd_addresses_and_pitches(self):
        views = tuple(torch.nn.functional.pad(p, (1, 2, 3, 0))[:, 3:, 1:-2] for p in self.tensors[1])
        self.assertEqual(self.on_gpu(self.tensors[0], views), self.expected)

    def test_a_gpu_that_is_not_the_current_one(self):
        if torch.cuda.device_count() < 2:
            self.skipTest("needs two GPUs")
        far = [tuple(plane.to("cuda:1") for plane in video) for video in self.tensors]
        report = isobit.score(*far)
        self.assertEqual((report.digest, set(report.steps.values())), (self.expected, {"cuda:1"}))
        self.assertEqual(torch.cuda.current_device(), 0)

    def test_nv12(self):
        y, cb, cr = self.tensors[1]
        nv12 = isobit.Video((y, torch.stack([cb, cr], -1)), layout="semi_planar")
        self.assertEqual(self.on_gpu(self.tensors[0], nv12), self.expected)

    def test_ten_bits(self):
        videos = [make_video(5, noise, 10, 642, 362) for noise in (0, 9)]
        expected = isobit.score(*videos, bit_depth=10, fabric="cpu").digest
        self.assertEqual(self.on_gpu(*map(upload, videos), bit_depth=10), expected)

    def test_host_tensors_and_a_reference_on_the_host(self):
        pinned = tuple(torch.from_numpy(plane).pin_memory() for plane in self.videos[1])
        plain = tuple(map(torch.from_numpy, self.videos[0]))
        self.assertEqual(isobit.score(plain, pinned, fabric="cpu").digest, self.expected)
        self.assertEqual(isobit.score(plain, self.tensors[1]).digest, self.expected)

    def test_a_batch_that_a_busy_stream_has_yet_to_write(self):
        for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
            late = tuple(map(torch.zeros_like, self.tensors[1]))
            torch.cuda.synchronize()
            with torch.cuda.stream(stream):
                torch.cuda._sleep(BUSY_CYCLES)
                for plane, source in zip(late, self.tensors[1], strict=True):
                    plane.copy_(source)
                self.assertFalse(stream.query())
                self.assertEqual(self.on_gpu(self.tensors[0], late), self.expected)

    def test_frames_that_a_busy_side_stream_makes_and_frees(self):
        """PyTorch gives freed memory to the next frame at once, so an early release shows too."""
        frames = 600
        lumas = [video[0][:, :360, :640] for video in self.tensors]
        side = torch.cuda.Stream()

        def produce(luma):
            for frame in range(frames):
                with torch.cuda.stream(side):
                    made = torch.zeros_like(luma[0])
                    torch.cuda._sleep(BUSY_CYCLES // 200)
                    made.copy_(luma[frame % len(luma)])
                    yield made

        on_host = [[video[0][frame % 40, :360, :640] for frame in range(frames)] for video in self.videos]
        on_gpu = [lumas[0][frame % 40] for frame in range(frames)]
        torch.cuda.synchronize()
        self.assertEqual(self.on_gpu(on_gpu, produce(lumas[1])), isobit.score(*on_host, fabric="cpu").digest)
