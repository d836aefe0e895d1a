"""The Python package on every kind of array that this machine has. The others are reported as skipped."""

import importlib
import itertools
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import matkiln
import numpy as np
from numpy.testing import assert_array_equal


def framework(name, has_device=lambda module: True):
    try:
        module = importlib.import_module(name)
    except ImportError:
        raise unittest.SkipTest(f"{name} is not installed") from None
    if not has_device(module):
        raise unittest.SkipTest(f"{name} finds no GPU")
    return module


def integers(*shape, dtype=np.float32):
    """Small whole numbers, whose products are exact on every route."""
    return np.asarray(np.random.default_rng(shape or 0).integers(-8, 9, shape)).astype(dtype)


class EveryKind:
    """A subclass gives `give`, which makes its kind of array from NumPy's, `take` for the way back, and `xp`."""

    def expect(self, result, expected):
        example = self.give(integers(1))
        self.assertIs(type(result), type(example))
        self.assertEqual(getattr(result, "device", None), getattr(example, "device", None))
        assert_array_equal(self.take(result), expected, strict=True)

    def test_products_of_every_type(self):
        for dtype in (np.float32, np.float64, np.complex64, np.complex128):
            a, b = integers(70, 33, dtype=dtype), integers(33, 50, dtype=dtype)
            if a.dtype.kind == "c":
                a, b = a + 1j * a[::-1], b - 1j * b[::-1]
            self.expect(matkiln.matmul(self.give(a), self.give(b)), a @ b)

    def test_products_of_vectors_batches_and_nothing(self):
        lefts, rights = [(5,), (4, 5), (1, 4, 5), (3, 4, 5), (0, 5)], [(5,), (5, 2), (1, 5, 2), (3, 5, 2)]
        for left, right in [*itertools.product(lefts, rights), ((4, 0), (0, 2)), ((0, 4, 5), (5, 2))]:
            with self.subTest(left=left, right=right):
                a, b = integers(*left), integers(*right)
                self.expect(matkiln.matmul(self.give(a), self.give(b)), np.asarray(a @ b))

    def test_views_are_read_and_written_where_they_lie(self):
        a, whole = integers(40, 60), integers(50, 50)
        ours, target = self.give(a), self.give(whole)
        out = target[5:25, 1::2]
        self.assertIs(matkiln.matmul(ours[::2, 3:], ours[:25, 3:].T, out=out), out)
        whole[5:25, 1::2] = a[::2, 3:] @ a[:25, 3:].T
        self.expect(target, whole)

    def test_transposes(self):
        for shape, dtype in [((37, 70), np.float16), ((3, 5, 8), np.int64), ((1, 9), np.bool_), ((0, 3), np.uint8)]:
            a = integers(*shape, dtype=dtype)
            result = matkiln.transpose(self.give(a))
            self.expect(result, a.swapaxes(-1, -2))
            self.assertTrue(self.take(result).flags.c_contiguous)

    def test_transposes_in_place(self):
        for shape, by_columns in itertools.product([(6, 6), (30, 50), (2, 7, 3), (1, 4), (4, 1)], (False, True)):
            with self.subTest(shape=shape, by_columns=by_columns):
                a = integers(*shape)
                ours = self.give(a)
                if by_columns:
                    a, ours = a.swapaxes(-1, -2), ours.swapaxes(-1, -2)
                result = matkiln.transpose(ours, in_place=True)
                self.expect(result, a.swapaxes(-1, -2))
                result[...] = 99
                self.assertTrue((self.take(ours) == 99).all())

    def test_copies_convert_and_cross_to_numpy(self):
        a = integers(20, 30)
        self.expect(matkiln.copy(self.give(a)[2:9, ::3]), a[2:9, ::3])
        self.expect(matkiln.copy(self.give(a), dtype=self.xp.float16), a.astype(np.float16))
        self.expect(matkiln.copy(a[::-1], out=self.give(a)), a[::-1])
        assert_array_equal(matkiln.copy(self.give(a), out=np.empty((20, 30))), a)

    def test_joins(self):
        for axis, shapes in [(0, [(2, 5), (0, 5), (9, 5)]), (-1, [(4, 1), (4, 7)]), (1, [(2, 3, 4), (2, 1, 4)])]:
            parts = [integers(*shape) for shape in shapes]
            self.expect(matkiln.join(map(self.give, parts), axis), np.concatenate(parts, axis))
        for shapes in [[(2, 2, 2), (2, 2)], [(2, 2, 2), (1, 2, 2)], [(2, 2), (2,)]]:
            with self.assertRaisesRegex(ValueError, r"parts\[1\] has shape"):
                matkiln.join([self.give(integers(*shape)) for shape in shapes], -2)

    def test_files(self):
        cases = [("a.npy", shape) for shape in [(), (7,), (3, 4), (2, 3, 4), (600, 600)]]
        with tempfile.TemporaryDirectory() as folder:
            for name, shape in [*cases, ("a.csv", (3, 4)), ("a.mtx", (3, 4))]:
                path, a = Path(folder, name), integers(*shape, dtype=np.float64)
                matkiln.save(path, self.give(a))
                assert_array_equal(np.load(path) if name == "a.npy" else matkiln.load(path), a, strict=True)
                self.expect(matkiln.load(path, out=self.give(np.zeros(shape, np.float32))), a.astype(np.float32))

    def test_bad_arguments_name_their_cause(self):
        a, square = self.give(integers(3, 4)), self.give(integers(3, 3))
        whole_numbers = self.give(integers(3, 3, dtype=np.int32))
        for error, words, call in [
            (ValueError, "a is 3x4 but b is 3x4", lambda: matkiln.matmul(a, a)),
            (ValueError, "overlap", lambda: matkiln.matmul(square, square, out=square)),
            (ValueError, r"out has shape \(3, 3\)", lambda: matkiln.transpose(a, out=square)),
            (ValueError, "4 dimensions", lambda: matkiln.copy(a[None, None])),
            (ValueError, "packed", lambda: matkiln.transpose(a[:, :2], in_place=True)),
            (ValueError, "axis is 2", lambda: matkiln.join([a, a], 2)),
            (TypeError, "i32", lambda: matkiln.matmul(whole_numbers, whole_numbers)),
            (TypeError, "not list", lambda: matkiln.matmul(a, [[1.0]])),
        ]:
            with self.subTest(words), self.assertRaisesRegex(error, words):
                call()
        self.expect(square, integers(3, 3))


class NumPyArrays(EveryKind, unittest.TestCase):
    xp, give, take = np, staticmethod(np.array), staticmethod(np.asarray)

    def test_arrays_that_would_be_misread_are_refused(self):
        a = integers(4, 4)
        for error, words, bad in [
            (TypeError, ">f4", a.astype(">f4")),
            (TypeError, "mask", np.ma.masked_less(a, 0)),
            (ValueError, "stride of", np.zeros((4, 4), "f4,i1")["f0"]),
        ]:
            with self.subTest(words), self.assertRaisesRegex(error, words):
                matkiln.matmul(a, bad)
        with self.assertRaisesRegex(ValueError, "read-only"):
            matkiln.copy(a, out=np.frombuffer(bytes(64), np.float32).reshape(4, 4))

    def test_a_missing_gpu_is_an_error(self):
        with self.assertRaises(RuntimeError):
            matkiln.matmul(integers(2, 2), integers(2, 2), gpu=99)

    def test_the_stride_of_a_lone_record_is_ignored(self):
        record = np.array([([1, 2, 3], 4)], "3f8,u1")
        assert_array_equal(matkiln.copy(record["f0"]), [[1, 2, 3]])

    def test_options_that_would_be_misread_are_refused(self):
        for name, value in [("skip_rows", 2**32 + 1), ("skip_cols", -2), ("delimiter", "comma"), ("decimal", "·")]:
            with self.subTest(name), self.assertRaisesRegex(ValueError, f"{name} is '?{value}"):
                matkiln.load("unread.csv", **{name: value})
        for gpu in (-2, 2**32 - 1):
            with self.subTest(gpu), self.assertRaisesRegex(ValueError, f"gpu is {gpu}"):
                matkiln.matmul(integers(2, 2), integers(2, 2), gpu=gpu)

    def test_loading(self):
        with tempfile.TemporaryDirectory() as folder:
            table, large = Path(folder, "table.csv"), Path(folder, "large.npy")
            table.write_text("x,1,9007199254740993\ny,3,4\n")
            with self.assertWarnsRegex(UserWarning, "labels"):
                assert_array_equal(matkiln.load(table, dtype=np.int64), [[1, 2**53 + 1], [3, 4]])
            with self.assertWarnsRegex(UserWarning, "1 row"):
                assert_array_equal(matkiln.load(table, skip_rows=1, skip_cols=1, delimiter=","), [[3, 4]])
            with self.assertRaisesRegex(OSError, "large.npy"):
                matkiln.load(large)
            with self.assertRaisesRegex(ValueError, "null"):
                matkiln.save(f"{table}\0.npy", integers(2))
            np.save(large, integers(600, 600))
            np.save(large, matkiln.load(large))
            assert_array_equal(np.load(large), integers(600, 600))

    def test_other_threads_run_during_a_call(self):
        """Loading from a pipe ends only if another thread gets to write to it."""
        program = (
            "import matkiln, numpy, os, threading; r, w = os.pipe(); "
            "threading.Timer(0.3, lambda: (os.write(w, b'7'), os.close(w))).start(); "
            "assert matkiln.load(f'/dev/fd/{r}') == 7"
        )
        subprocess.run([sys.executable, "-c", program], check=True, timeout=120)

    def test_threads_have_their_own_contexts(self):
        a, results = integers(200, 200), []
        threads = [threading.Thread(target=lambda: results.append(matkiln.matmul(a, a))) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        matkiln.release_workspace()
        assert_array_equal([*results, matkiln.matmul(a, a)], [a @ a] * 5)

    def test_the_command(self):
        done = subprocess.run(
            [sys.executable, "-m", "matkiln", "show", "-"], input=b"1,2\n", capture_output=True, check=True
        )
        self.assertIn(b"1x2", done.stdout)


class OnGpu(EveryKind):
    """A subclass also gives `new_stream`, a context manager for a stream that does not wait for the default one."""

    def test_calls_follow_the_current_stream(self):
        a = integers(1024, 1024)
        ours, slow = self.give(a), self.xp.ones_like(self.give(integers(4096, 4096)))
        for turn in (1, 2, 3):  # the first also loads kernels, which waits for the device
            with self.new_stream():
                for _ in range(8):
                    slow @ slow
                ours += 1  # still queued when our calls are made
                result = matkiln.transpose(matkiln.matmul(ours, ours))
                self.expect(result, ((a + turn) @ (a + turn)).T)

    def test_host_arrays_join_in(self):
        a = integers(300, 300)
        self.expect(matkiln.matmul(a, self.give(a)), a @ a)
        assert_array_equal(matkiln.matmul(a, a, gpu=0), a @ a, strict=True)


class CuPyArrays(OnGpu, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.xp = framework("cupy", lambda cupy: cupy.cuda.is_available())
        cls.give, cls.take = staticmethod(cls.xp.array), staticmethod(cls.xp.asnumpy)

    def new_stream(self):
        self.xp.cuda.Device().synchronize()
        return self.xp.cuda.Stream(non_blocking=True)

    def test_two_frameworks_are_refused(self):
        torch = framework("torch", lambda torch: torch.cuda.is_available())
        with self.assertRaisesRegex(TypeError, "its own stream"):
            matkiln.matmul(self.give(integers(2, 2)), torch.ones(2, 2, device="cuda"))


class Tensors(EveryKind):
    def give(self, array):
        return self.xp.tensor(array, device=self.device)

    def take(self, tensor):
        return tensor.cpu().numpy()

    def test_tensors_that_would_be_misread_are_refused(self):
        a = self.give(integers(3, 3, dtype=np.complex64))
        for error, words, bad in [
            (ValueError, "matkiln run", self.xp.nn.Parameter(a)),
            (ValueError, "resolve_conj", a.mH),
            (TypeError, "sparse", a.real.to_sparse()),
            (TypeError, "meta", a.to("meta")),
        ]:
            with self.subTest(words), self.assertRaisesRegex(error, words):
                matkiln.copy(bad)

    def test_autograd_notices_an_overwritten_tensor(self):
        saved = self.give(integers(3, 3))
        loss = (self.give(integers(3, 3)).requires_grad_() * saved).sum()
        matkiln.copy(integers(3, 3), out=saved)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            loss.backward()

    def test_bfloat16_in_inference_mode(self):
        with self.xp.inference_mode():
            a = self.give(integers(5, 7))
            out = self.xp.empty_like(a, dtype=self.xp.bfloat16)
            self.expect(matkiln.copy(a, out=out).float(), integers(5, 7))


class CpuTensors(Tensors, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.xp, cls.device = framework("torch"), "cpu"


class GpuTensors(Tensors, OnGpu, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.xp, cls.device = framework("torch", lambda torch: torch.cuda.is_available()), "cuda"

    def new_stream(self):
        self.xp.cuda.synchronize()
        return self.xp.cuda.stream(self.xp.cuda.Stream())

    def test_graph_capture(self):
        a, graph = self.give(integers(1024, 1024)), self.xp.cuda.CUDAGraph()
        with self.xp.cuda.graph(graph):
            result = matkiln.matmul(a, a)
        a += 1
        graph.replay()
        self.expect(result, self.take(a) @ self.take(a))


if __name__ == "__main__":
    unittest.main(verbosity=2)
