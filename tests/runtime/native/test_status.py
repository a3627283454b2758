import pytest

from convertkit.runtime.native import loader, store
from convertkit.runtime.native.status import describe_kernels
from convertkit.runtime.native.store import MachineCode
from convertkit.runtime.native.targets import this_cpu

CODE = MachineCode("", b"object file")


@pytest.fixture(autouse=True)
def empty_installation(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(store, "SHIPPED", tmp_path / "shipped")
    monkeypatch.setattr(loader, "load", lambda _object_file: 0)


def test_a_source_install_and_its_cache(tmp_path):
    assert "compiled at first use by numba" in describe_kernels()
    assert list(tmp_path.iterdir()) == []
    store.cache(store.file_name("a", "1", this_cpu()), CODE)
    assert f"kernel cache: 1 in {tmp_path / 'cache' / 'convertkit'}" in describe_kernels()


def test_only_code_for_this_cpu_counts_as_shipped():
    store.save(store.SHIPPED, store.file_name("a", "1", "another-cpu"), CODE)
    assert "compiled at first use" in describe_kernels()
    store.save(store.SHIPPED, store.file_name("a", "1", this_cpu()), CODE)
    assert "kernels: 1 came compiled" in describe_kernels()


def test_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "cache").touch()
    assert "kernel cache: no folder can hold" in describe_kernels()


def test_a_system_that_refuses_the_code(monkeypatch):
    def refuse(_object_file):
        raise OSError(13, "it is forbidden")

    store.cache(store.file_name("a", "1", this_cpu()), CODE)
    assert "loader: numba" not in describe_kernels()
    monkeypatch.setattr(loader, "load", refuse)
    assert "loader: numba, on every run, because it is forbidden" in describe_kernels()
