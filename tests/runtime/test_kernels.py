import math
import os
import subprocess
import sys

import numpy as np
import pytest

from convertkit.runtime.kernels import BOOL, FLOAT, INT, inline, kernel, reads, subroutine, writes
from convertkit.runtime.native import loader
from convertkit.runtime.native.targets import this_cpu
from convertkit.runtime.progress import watched_by

OFFSETS = np.array([1.0, 2.0, 4.0])


@inline
def shifted(value, column):
    return value + OFFSETS[column]


@kernel(reads("f4", 2, strided=True), writes("f8", 2), FLOAT, INT, BOOL)
def everything(values, out, factor, most, negate):
    if most < 0:
        raise ValueError("most is negative")
    sums = np.zeros(values.shape[1])
    for row in range(min(most, len(values))):
        for column in range(values.shape[1]):
            out[row, column] = math.exp(shifted(values[row, column], column)) * factor
            sums[column] += values[row, column]
    return -sums[2] if negate else sums[2], len(values), not negate


def stands_alone(function):
    return all(code.object_file for code in function.machine_code([this_cpu()]).values())


TABLE = np.arange(24, dtype=np.float32).reshape(4, 6) / 8


@pytest.mark.parametrize("values", [TABLE[:, 1:4], TABLE[::-1, ::2], TABLE.T[:4, :3]])
def test_arguments_and_results_of_every_type(values):
    out = np.zeros((4, 3))
    assert everything(values, out, 0.5, 3, True) == (-values[:3, 2].sum(), 4, False)
    np.testing.assert_allclose(out[:3], np.exp(values[:3] + OFFSETS) / 2)
    assert not out[3].any()
    assert stands_alone(everything)


def test_an_exception_reaches_the_caller():
    with pytest.raises(ValueError, match="most is negative"):
        everything(TABLE[:, :3], np.zeros((4, 3)), factor=1, most=-1, negate=False)


@pytest.mark.parametrize(
    "out",
    [np.zeros((4, 3), "f4"), np.zeros((4, 3), ">f8"), np.zeros(12), np.zeros((3, 4)).T, [[0.0]]],
)
def test_an_array_of_another_type_is_refused(out):
    with pytest.raises(TypeError, match="argument 2 of everything"):
        everything(TABLE[:, :3], out, 1, 4, False)


def test_a_read_only_array_is_not_written():
    with pytest.raises(TypeError, match="read-only"):
        everything(TABLE[:, :3], np.frombuffer(bytes(96)).reshape(4, 3), 1, 4, False)


@subroutine
def lost_in_rounding(value, large):
    return (value + large) - large


@kernel(FLOAT, FLOAT, fastmath=True)
def through_a_subroutine(value, large):
    return lost_in_rounding(value, large)


def test_a_subroutine_keeps_exact_arithmetic_inside_a_fastmath_kernel():
    # With fastmath, the compiler would cancel `large` and return 1.
    assert through_a_subroutine(1.0, 1e30) == 0


@kernel(INT)
def ramp(count):
    return np.arange(count)


def test_a_kernel_that_cannot_stand_alone_runs_through_numba():
    remarks = []
    with watched_by(lambda label, *_: remarks.append(label)):
        assert ramp(3).tolist() == [0, 1, 2]
    assert not stands_alone(ramp)
    assert remarks[-1].startswith("ramp runs through numba")


def halve(number):
    return number / 2


def test_a_compile_and_a_loader_that_fails_are_both_explained(monkeypatch, tmp_path):
    def refuse(_object_file):
        raise OSError("the system forbids it")

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(loader, "load", refuse)
    remarks = []
    with watched_by(lambda label, *_: remarks.append(label)):
        assert kernel(INT)(halve)(3) == 1.5
    compiling, fallback = remarks
    assert compiling.startswith("compiling")
    assert "halve runs through numba" in fallback
    assert "the system forbids it" in fallback


def test_an_argument_type_that_is_not_ours_is_refused():
    with pytest.raises(TypeError, match="a kernel's arguments are"):
        kernel(int)(halve)


def test_only_the_first_run_imports_numba(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import sys\n"
        "from convertkit.runtime.kernels import INT, kernel\n"
        "@kernel(INT)\n"
        "def double(number):\n"
        "    return 2 * number\n"
        "print(double(21), 'numba' in sys.modules)\n"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    printed = [
        subprocess.check_output([sys.executable, script], env=environment, text=True)
        for _ in range(2)
    ]
    assert printed == ["42 True\n", "42 False\n"]
