"""A stand-in for PyTorch, which refuses to export a tensor unless its GPU is the current one."""

import contextlib
import sys
import types
import unittest
from unittest import mock

import numpy as np

from isobit import _cuda, _views


class Torch(types.ModuleType):
    current = 0

    @property
    def cuda(self):
        return self

    @contextlib.contextmanager
    def device(self, index):
        before, self.current = self.current, index
        yield
        self.current = before


class Tensor:
    __module__ = "torch._tensor"

    def __dlpack_device__(self):
        return 2, 1

    def __dlpack__(self, stream, max_version=None):
        if sys.modules["torch"].current != 1:
            raise BufferError("it is on another GPU")
        self.stream = stream
        return np.zeros((4, 6), np.uint8).__dlpack__()


class UsersTensor(Tensor):
    pass


class OtherGpu(unittest.TestCase):
    def test_a_tensor_is_exported_with_its_own_gpu_current(self):
        torch = Torch("torch")
        gpus = mock.patch.object(_cuda, "open_gpu", lambda index: _cuda.Gpu(None, 100 + index))
        with gpus, mock.patch.dict(sys.modules, torch=torch):
            for tensor in (Tensor(), UsersTensor()):
                view = _views.view_of(tensor)
                self.assertEqual((view.gpu, view.shape, tensor.stream, torch.current), (1, (4, 6), 101, 0))


if __name__ == "__main__":
    unittest.main()
