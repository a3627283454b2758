from collections import defaultdict
from contextlib import ExitStack, contextmanager

import pytest

import convertkit
from tests.plugins.html.browser import DEVICES, SIDE, ViewerTab
from tests.plugins.html.scenes import SMALL, site
from tests.support.browser import FLAGS, WITHOUT_WEBGPU, chromium, chromium_program


@pytest.fixture(scope="package")
def lend_tab():
    """Lends tabs by kind of device. They are reused, as starting one costs more than a test."""
    idle = defaultdict(list)

    @contextmanager
    def lend(backend, **device):
        spare = idle[backend, *sorted(device.items())]
        tab = (
            spare.pop() if spare else ViewerTab(browsers[backend].new_context(**device).new_page())
        )
        yield tab
        tab.clear()
        spare.append(tab)

    # Only WebGPU needs the window to be composed on the emulated GPU, which is slow.
    flags = (*FLAGS, "--disable-gpu-compositing")
    with chromium() as browser:
        program = chromium_program()
        with browser.browser_type.launch(executable_path=program, args=flags) as lighter:
            browsers = {"webgpu": browser, "webgl2": lighter}
            yield lend


@pytest.fixture
def browse(lend_tab):
    """Opens a path or URL. A clip starts paused, unless `reduced_motion` is "no-preference"."""
    with ExitStack() as stack:

        def open_tab(address, backend="webgl2", before="", device=None, **options):
            options = DEVICES.get(device, {}) | options
            size, motion = (
                options.pop("size", (SIDE, SIDE)),
                options.pop("reduced_motion", "reduce"),
            )
            tab = stack.enter_context(lend_tab(backend, **options))
            tab.page.emulate_media(reduced_motion=motion)
            tab.open(address, size, before + (WITHOUT_WEBGPU if backend == "webgl2" else ""))
            return tab

        yield open_tab


@pytest.fixture(scope="package")
def small_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small.html"
    convertkit.write(SMALL, path, html_data="splat")
    return path


@pytest.fixture(scope="package")
def tree(tmp_path_factory):
    """The index of a streamed SOG of `site()`, with 16 tiles and 4 levels."""
    path = tmp_path_factory.mktemp("tree") / "lod-meta.json"
    convertkit.write(site(), path, levels=4, tile_splats=256)
    return path
