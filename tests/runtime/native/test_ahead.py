import os
import sys
from importlib import import_module

import pytest

from convertkit.runtime.native import ahead

SOURCE = """
from convertkit.runtime.kernels import INT, kernel

@kernel(INT)
def current(number):
    return number + 1

@kernel(INT)
def later(number):
    return number + 2
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """A job on two cores that has just imported a module with two kernels."""
    (tmp_path / "convertkit_two.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    for name, value in {"_allowed_in": None, "_process": None, "_offered": {*sys.modules}}.items():
        monkeypatch.setattr(ahead, name, value)
    # At the lowest priority, the process would get no time beside the other tests.
    (tmp_path / "sitecustomize.py").write_text("import os; os.nice = int")
    yield import_module("convertkit_two")
    del sys.modules["convertkit_two"]


def compiled(folder):
    return [path.name.partition("-")[0] for path in folder.rglob("*.kernel")]


def test_the_job_finds_the_other_kernel_compiled(plugin, tmp_path, monkeypatch):
    ahead.allow()
    ahead.start("current")
    assert ahead._process.wait(120) == 0
    ahead._process.stdin.close()
    assert compiled(tmp_path) == ["later"]
    monkeypatch.setitem(sys.modules, "convertkit.runtime.native.compiler", None)
    assert plugin.later(1) == 3
    assert "jitted" not in vars(plugin.later)


def test_the_process_ends_with_the_job(plugin, tmp_path):
    ahead.allow()
    ahead.start("current")
    ahead._process.stdin.close()
    ahead._process.wait(120)
    assert compiled(tmp_path) == []


def test_a_program_that_uses_the_library_starts_no_process(plugin):
    assert plugin.current(1) == 2
    assert ahead._process is None
