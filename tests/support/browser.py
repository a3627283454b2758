"""Headless Chromium with software rendering, for tests that need a real browser.

@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser

def test_it_draws(browser, tmp_path):
    with serving(tmp_path) as server, opened(browser, server.url("page.html")) as tab:
        tab.wait_until("window.drawn")
        assert decibels(tab.screenshot(), expected) > 30
"""

import io
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

FLAGS = (
    # WebGL2 and WebGPU both draw on SwiftShader, which ships with Chromium.
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    # Debian's launcher would have text and controls drawn on that emulated GPU too.
    "--disable-gpu-rasterization",
    # Each new window would load the address bar's own pages, which costs more than a test. This
    # flag replaces Playwright's, so it repeats those of its entries that matter here.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "RenderDocument,PaintHolding,Translate,OptimizationHints,MediaRouter,HttpsUpgrades",
    # Playwright turns background networking off; this keeps pages on loopback as well.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
WITHOUT_WEBGPU = "delete Navigator.prototype.gpu;"
"""A script to run `before` a page, so that it takes WebGL2."""


def chromium_program():
    """The headless shell has the same engine as the browser, and no windows of its own to run."""
    return shutil.which("chromium-headless-shell") or shutil.which("chromium")


@contextmanager
def chromium():
    """A running browser; the test is skipped if there is none.

    Hold it for a module or a package, never for the session: Playwright keeps an event loop
    running, which other tests would meet.
    """
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := chromium_program()):
        pytest.skip("needs chromium-headless-shell or chromium on PATH")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=FLAGS) as browser,
    ):
        yield browser


class Tab:
    """A Playwright `page`, the addresses that it asked for, and what it logged or threw."""

    def __init__(self, page):
        self.page = page
        self.requests = []
        self.complaints = []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))

    def _logged(self, message):
        # The driver remarks on the cost of reading pixels back.
        if "ReadPixels" not in message.text:
            self.complaints.append(message.text)

    def wait_until(self, condition):
        """Wait for a JavaScript expression to be true."""
        self.page.wait_for_function(condition, polling=20)

    def screenshot(self, **options):
        """float (H, W, 3), in 0…1."""
        shot = self.page.screenshot(**options)
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")) / 255


@contextmanager
def opened(browser, address, size=(160, 160), before="", tab_type=Tab, **device):
    """A tab of its own at a URL or a path. `before` runs ahead of the page's scripts.

    `device` takes the options of Playwright's `new_context`, such as `has_touch`.
    """
    viewport = {"width": size[0], "height": size[1]}
    with browser.new_context(viewport=viewport, **device) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.add_init_script(before)
        tab = tab_type(page)
        page.goto(address if isinstance(address, str) else address.as_uri(), wait_until="commit")
        yield tab


def decibels(picture, expected):
    """The PSNR of two pictures whose values lie in 0…1."""
    return -10 * np.log10(max(np.mean((picture - expected) ** 2), 1e-12))
