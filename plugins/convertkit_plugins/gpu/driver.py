"""The child process that owns the GPU, and the only module that imports wgpu.

wgpu aborts its whole process when work is submitted to a device that was lost, and a faulty driver
can crash one too. In a child, either ends as an error that the conversion can recover from.

The parent sends lists of calls to the methods of `Driver`. Only a call that returns something is
answered, so the parent never waits while work is being queued.
"""

import mmap
import os
import pickle
import sys
import threading
from collections.abc import Sequence
from typing import Any

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

_ARGUMENT_BYTES = 256
"""The room for one dispatch's arguments, which is also the widest alignment that a device asks."""
_MOST_DISPATCHES = 256
_PREFERENCE = ("DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown", "CPU")
_HARDWARE = _PREFERENCE[:3]


class Driver:
    """Buffers and kernels go by numbers that the parent chooses."""

    def __init__(self, window: mmap.mmap) -> None:
        self._window = memoryview(window)
        self._buffers: dict[int, Any] = {}
        self._kernels: dict[int, tuple[Any, Any]] = {}
        self._bind_groups: dict[tuple[int, ...], Any] = {}
        self._arguments = bytearray()
        self._encoder: Any = None
        self._pass: Any = None
        self._to_map: list[Any] = []
        self._mapping: list[Any] = []

    def open(self, software: bool) -> dict[str, Any]:
        """Start the best adapter. The answer is empty if there is none."""
        # OpenGL is left out: its compute support is the weakest, and probing it is slow.
        set_instance_extras(backends=["Primary"])
        kinds = _PREFERENCE if software else _HARDWARE
        found = [a for a in wgpu.gpu.enumerate_adapters_sync() if a.info["adapter_type"] in kinds]
        if not found:
            return {}
        adapter = min(found, key=lambda each: kinds.index(each.info["adapter_type"]))
        self._device = adapter.request_device_sync()
        self._uniforms = self._device.create_buffer(
            size=_ARGUMENT_BYTES * _MOST_DISPATCHES, usage="UNIFORM|COPY_DST"
        )
        limits = self._device.limits
        return {
            "name": f"{adapter.info['device']}, {adapter.info['backend_type']}",
            "hardware": adapter.info["adapter_type"] in _HARDWARE,
            "largest": min(limits["max-storage-buffer-binding-size"], limits["max-buffer-size"]),
        }

    def compile(
        self, kernel: int, code: str, entry: str, constants: dict[str, bool], kinds: Sequence[str]
    ) -> None:
        """Binding 0 holds the arguments, and the rest are storage buffers of these `kinds`."""
        bindings = [{"type": "uniform", "has_dynamic_offset": True}, *({"type": k} for k in kinds)]
        layout = self._device.create_bind_group_layout(
            entries=[
                {"binding": index, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": binding}
                for index, binding in enumerate(bindings)
            ]
        )
        module = self._device.create_shader_module(code=code)
        pipeline = self._device.create_compute_pipeline(
            layout=self._device.create_pipeline_layout(bind_group_layouts=[layout]),
            compute={"module": module, "entry_point": entry, "constants": constants},
        )
        self._kernels[kernel] = pipeline, layout

    def allocate(self, buffer: int, size: int, readable: bool) -> bool:
        usage = "MAP_READ|COPY_DST" if readable else "STORAGE|COPY_SRC|COPY_DST"
        try:
            self._buffers[buffer] = self._device.create_buffer(size=size, usage=usage)
        except wgpu.GPUError as error:
            if "lost" in str(error):
                raise
            return False
        return True

    def free(self, buffers: Sequence[int]) -> None:
        self.submit()
        self._finish_mapping()
        gone = set(buffers)
        self._bind_groups = {
            key: group for key, group in self._bind_groups.items() if gone.isdisjoint(key[1:])
        }
        for buffer in buffers:
            self._buffers.pop(buffer).destroy()

    def dispatch(
        self, kernel: int, buffers: Sequence[int], arguments: bytes, groups: tuple[int, int]
    ) -> None:
        if len(self._arguments) == self._uniforms.size:
            self.submit()
        pipeline, layout = self._kernels[kernel]
        if (key := (kernel, *buffers)) not in self._bind_groups:
            resources = [{"buffer": self._uniforms, "size": _ARGUMENT_BYTES}]
            resources += [{"buffer": self._buffers[buffer]} for buffer in buffers]
            entries = [{"binding": index, "resource": each} for index, each in enumerate(resources)]
            self._bind_groups[key] = self._device.create_bind_group(layout=layout, entries=entries)
        self._pass = self._pass or self._outside_pass().begin_compute_pass()
        self._pass.set_pipeline(pipeline)
        self._pass.set_bind_group(0, self._bind_groups[key], [len(self._arguments)])
        self._pass.dispatch_workgroups(*groups)
        self._arguments += arguments.ljust(_ARGUMENT_BYTES, b"\0")

    def clear(self, buffer: int, size: int) -> None:
        self._outside_pass().clear_buffer(self._buffers[buffer], 0, size)

    def stage(self, source: int, readable: int, size: int) -> None:
        """Copy the start of a buffer to one that can be read, once the work so far is done."""
        target = self._buffers[readable]
        self._finish_mapping(target)
        if target.map_state == "mapped":
            target.unmap()
        self._outside_pass().copy_buffer_to_buffer(self._buffers[source], 0, target, 0, size)
        if target not in self._to_map:
            self._to_map.append(target)

    def submit(self) -> None:
        if self._encoder is None:
            return
        commands = self._outside_pass().finish()
        # wgpu waits for all submitted work when it maps a buffer. Waiting for the last results
        # here, just before the next submission, lets them be read while that one runs.
        self._finish_mapping()
        if self._arguments:
            self._device.queue.write_buffer(self._uniforms, 0, self._arguments)
        self._device.queue.submit([commands])
        self._mapping, self._to_map = self._to_map, []
        self._encoder, self._arguments = None, bytearray()

    def write(self, buffer: int, offset: int, start: int, size: int) -> bool:
        """From the shared window, at `start`, to a buffer."""
        self.submit()
        data = self._window[start : start + size]
        self._device.queue.write_buffer(self._buffers[buffer], offset, data)
        self._outside_pass()  # The next submission then releases wgpu's own copy of the data.
        return True

    def read(self, readable: int, offset: int, start: int, size: int) -> bool:
        """From a staged buffer to the shared window, at `start`."""
        source = self._buffers[readable]
        self._finish_mapping(source)
        self._window[start : start + size] = source.read_mapped(offset, size, copy=False)
        return True

    def destroy(self) -> None:
        """Lose the device, as a driver's reset does."""
        self._device.destroy()

    def _outside_pass(self) -> Any:
        if self._pass is not None:
            self._pass.end()
            self._pass = None
        self._encoder = self._encoder or self._device.create_command_encoder()
        return self._encoder

    def _finish_mapping(self, needed: Any = None) -> None:
        if needed is None or needed in self._mapping:
            while self._mapping:
                self._mapping.pop().map_sync("READ_NOSYNC")


def _serve(handle: str, size: int) -> None:
    # A driver may print, and that must not end up among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # If wgpu's polling thread died alone, a wait for the device would never end.
    threading.excepthook = lambda _: os._exit(1)
    if sys.platform == "win32":
        driver = Driver(mmap.mmap(-1, size, handle))
    else:
        driver = Driver(mmap.mmap(int(handle), size))
    try:
        while True:
            for name, *arguments in pickle.load(sys.stdin.buffer):
                if (answer := getattr(driver, name)(*arguments)) is not None:
                    pickle.dump(answer, answers)
                    answers.flush()
    except EOFError:
        os._exit(0)
    except Exception as error:
        os.write(2, f"{error}\n".encode())
        os._exit(1)


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]))
