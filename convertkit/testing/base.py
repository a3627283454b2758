"""What every format must do, whatever its model."""

import pickle
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np
import pytest

import convertkit
from convertkit.errors import InputError, MissingExtraError, UnsupportedError
from convertkit.model import CloudSequence, Model
from convertkit.pipeline.settings import WhereItApplies
from convertkit.plugin import Format
from convertkit.plugin.registry import installed
from convertkit.report import Report
from convertkit.runtime import parallel


class Conformance:
    format: ClassVar[str]
    """The name of an installed format that both reads and writes."""
    options: ClassVar[Mapping[str, Any]] = MappingProxyType({})
    """Keywords for reading and writing, such as `{"spz_version": 4}`."""
    filename: ClassVar[str | None] = None
    """What to call the output; by default it follows from the format's first pattern."""

    folder: Path

    @pytest.fixture(autouse=True)
    def _in_a_folder(self, tmp_path: Path) -> None:
        self.folder = tmp_path

    def sample(self) -> Model:
        """An ordinary model that the format can hold."""
        raise NotImplementedError

    def count(self, model: Any) -> int:
        """How many things a model holds, loading all of it."""
        return sum(map(len, model)) if isinstance(model, CloudSequence) else len(model)

    @property
    def _options(self) -> dict[str, Any]:
        """Most options matter only to the writer or only to the reader."""
        return {key: WhereItApplies(value) for key, value in self.options.items()}

    @property
    def record(self) -> Format:
        return installed().format(self.format)

    def write(self, model: Model, **keywords: Any) -> tuple[Path, Report]:
        """Write into a folder of its own."""
        name = self.filename or (self.record.patterns or ("*",))[0].replace("*", "scene")
        path = Path(mkdtemp(dir=self.folder), name)
        try:
            return path, convertkit.write(model, path, self.format, **self._options, **keywords)
        except MissingExtraError as error:
            pytest.skip(str(error))

    def read(self, path: Path) -> Any:
        return convertkit.read(path, self.format, **self._options)

    def test_output_is_recognised(self) -> None:
        if not (self.record.sniff or self.record.patterns):
            return  # a format that is only ever asked for by name
        path, _ = self.write(self.sample())
        assert convertkit.info(path, **self._options)["format"] == self.format

    def test_info_agrees_with_the_data(self) -> None:
        path, _ = self.write(self.sample())
        facts = convertkit.info(path, self.format, **self._options)
        truth = self.read(path).describe()
        assert {"kind", "count"} <= facts.keys()
        assert {name: facts[name] for name in truth if name in facts}.items() <= truth.items()

    def test_output_passes_its_own_check(self) -> None:
        path, _ = self.write(self.sample())
        faults = convertkit.check(path, self.format, **self._options)
        assert [fault for fault in faults if fault.severity == "error"] == []

    def test_inputs_are_left_untouched(self) -> None:
        model = self.sample()
        parts = list(model) if isinstance(model, CloudSequence) else model
        before = pickle.dumps(parts)
        path, _ = self.write(model)
        assert pickle.dumps(parts) == before, "the writer changed its model"
        files = _contents(path.parent)
        self.count(self.read(path))
        assert _contents(path.parent) == files, "the reader changed its files"

    def test_bytes_do_not_depend_on_threads_or_blocks(
        self, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        first, _ = self.write(self.sample(), threads=1)
        monkeypatch.setattr(parallel, "BLOCK_ROWS", 256)
        second, _ = self.write(self.sample(), threads=3)
        assert _contents(second.parent) == _contents(first.parent)

    def test_truncated_files_are_refused_or_visibly_short(self) -> None:
        path, _ = self.write(self.sample())
        whole = self.count(self.read(path))
        for file, data in _each_file(path.parent):
            for length in (len(data) // 7, len(data) // 2 + 1):
                file.write_bytes(data[:length])
                # A format with no count or checksum may read the file, but with fewer splats.
                with suppress(InputError):
                    assert self.count(self.read(path)) < whole, f"{file.name} cut at {length}"

    def test_damaged_files_raise_only_our_errors(self) -> None:
        path, _ = self.write(self.sample())
        rng = np.random.default_rng(0)
        for file, data in _each_file(path.parent):
            for reach in (16, 64, 256, 1024, len(data), len(data)):
                damaged = np.frombuffer(data, np.uint8).copy()
                damaged[rng.integers(0, min(reach, len(data)), 3)] = rng.integers(0, 256, 3)
                file.write_bytes(damaged.tobytes())
                with suppress(InputError, UnsupportedError):
                    self.count(self.read(path))


def _contents(folder: Path) -> dict[Path, bytes]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder): file.read_bytes() for file in files}


def _each_file(folder: Path) -> Iterator[tuple[Path, bytes]]:
    """Each file with its bytes, which are put back before the next."""
    for relative, data in _contents(folder).items():
        yield folder / relative, data
        (folder / relative).write_bytes(data)
