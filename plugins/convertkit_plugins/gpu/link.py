"""The parent's end of the connection to `driver`: a pipe for calls, and shared memory for data."""

import mmap
import os
import pickle
import subprocess
import sys
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from convertkit.rendering import DeviceError

PIECE = 1 << 22
"""Bytes that cross at once. The window holds two pieces, so that both processes copy at a time."""


class Link:
    """Calls are queued, and sent together when an answer is needed. It is not thread-safe."""

    def __init__(self) -> None:
        self.failure: str | None = None
        self._calls: list[tuple[Any, ...]] = []
        try:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115
            self._process, window = _start(self._log)
        except OSError as error:
            raise DeviceError(f"the GPU's process could not be started: {error}") from error
        self._window = memoryview(window)
        self._stop = weakref.finalize(self, _stop, self._process, self._log, os.getpid())

    def queue(self, *call: Any) -> None:
        self._calls.append(call)

    def send(self) -> None:
        calls, self._calls = self._calls, []
        with self._talking():
            assert self._process.stdin
            self._process.stdin.write(pickle.dumps(calls))
            self._process.stdin.flush()

    def ask(self, *call: Any) -> Any:
        with self._talking():
            self.queue(*call)
            self.send()
            return self._answer()

    def write(
        self, buffer: int, size: int, fill: Callable[[int, memoryview], None], step: int = PIECE
    ) -> None:
        """`fill(offset, piece)` puts the bytes for each piece, `step` long, into shared memory."""
        with self._talking():
            offsets = range(0, size, step)
            for index, offset in enumerate(offsets):
                start, length = index % 2 * PIECE, min(step, size - offset)
                fill(offset, self._window[start : start + length])
                self.queue("write", buffer, offset, start, length)
                self.send()
                if index:
                    self._answer()
            if offsets:
                self._answer()

    def read(self, readable: int, out: memoryview) -> None:
        pieces = [
            (offset, offset // PIECE % 2 * PIECE, min(PIECE, len(out) - offset))
            for offset in range(0, len(out), PIECE)
        ]
        with self._talking():
            for index, (offset, start, length) in enumerate(pieces):
                for ahead in pieces[index + 1 if index else 0 : index + 2]:
                    self.queue("read", readable, *ahead)
                self.send()
                self._answer()
                out[offset : offset + length] = self._window[start : start + length]

    def close(self) -> None:
        self.failure = self.failure or "the GPU was closed"
        self._stop()

    def _answer(self) -> Any:
        assert self._process.stdout
        return pickle.load(self._process.stdout)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """An exchange that breaks off, even by Ctrl-C, leaves the two sides out of step."""
        if self.failure:
            raise DeviceError(self.failure)
        try:
            yield
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.failure = self._last_words()
            self.close()
            raise DeviceError(self.failure) from error
        except BaseException:
            self.close()
            raise

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._log.seek(0)
        lines = [line.strip() for line in self._log.read().decode(errors="replace").splitlines()]
        if "Caused by:" in lines:  # wgpu's errors give the cause last, in the lines under this one.
            lines = lines[lines.index("Caused by:") :]
            lines = lines[: [*lines, ""].index("")]
        elif self._process.returncode != 1:
            lines = []
        said = [line for line in lines if line]
        return said[-1] if said else f"its process ended with status {self._process.returncode}"


def _start(log: IO[bytes]) -> "tuple[subprocess.Popen[bytes], mmap.mmap]":
    def launch(handle: str, **options: Any) -> "subprocess.Popen[bytes]":
        script = Path(__file__).with_name("driver.py")
        return subprocess.Popen(
            [sys.executable, "-P", str(script), handle, str(2 * PIECE)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "RUST_BACKTRACE": "0"},
            **options,
        )

    # In a group of its own, the child does not get the terminal's Ctrl-C. It ends with its pipe.
    if sys.platform == "win32":
        name = f"convertkit-{uuid.uuid4()}"
        window = mmap.mmap(-1, 2 * PIECE, name)
        return launch(name, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP), window
    with tempfile.TemporaryFile() as file:
        # Real bytes, not a hole: a full disk is then an error here, and not a crash later.
        file.write(bytes(2 * PIECE))
        file.flush()
        window = mmap.mmap(file.fileno(), 2 * PIECE)
        return launch(str(file.fileno()), pass_fds=[file.fileno()], start_new_session=True), window


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes], owner: int) -> None:
    if os.getpid() == owner:  # A forked copy of the parent leaves the child alone.
        process.kill()
        process.wait()
    for file in (process.stdin, process.stdout, log):
        with suppress(OSError):
            assert file
            file.close()
