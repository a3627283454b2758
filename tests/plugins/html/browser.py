"""Our page in a browser, and the CPU's picture to hold it against."""

import base64
import io
import math
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from PIL import Image

from convertkit.rendering import Framing, View, render
from convertkit.rendering.options import AXES, BLACK
from convertkit.rendering.view import direction
from tests.support.browser import Tab, decibels

SIDE = 160
BACKENDS = ("webgpu", "webgl2")
DEVICES = {
    "desktop": {"size": (800, 450)},
    "phone": {"size": (360, 740), "has_touch": True, "is_mobile": True},
}
PAIRS = [("webgl2", "phone"), ("webgpu", "desktop")]
OTHER_PAIRS = [("webgpu", "phone"), ("webgl2", "desktop")]
"""Back ends with devices. Opening a page is most of a test's cost, so few tests take all four."""
CANVAS_ALONE = "body > :not(#surface) { opacity: 0 !important }"
STILL_BAR = """{
const sheet = new CSSStyleSheet();
sheet.replaceSync("progress:indeterminate { display: none }");
document.adoptedStyleSheets = [sheet];
}"""
"""The bar's animation would have the whole window drawn in software, 60 times a second."""
SHORT_PAUSES = """
const later = setTimeout;
window.setTimeout = (action, ms) => later(action, ms >= 1000 ? 100 : ms);
"""
"""Shortens the page's waits before it tries a request again."""
FRAMES_BY_HAND = """
const asked = new Map();
let count = 0, now = 0;
performance.now = () => now;
window.requestAnimationFrame = (action) => (asked.set(++count, action), count);
window.cancelAnimationFrame = (id) => asked.delete(id);
window.advance = (ms) => {
  now += ms;
  for (const [id, action] of [...asked]) if (asked.delete(id)) action(now);
};
"""
"""Stops the page's clock. `advance(ms)` then moves it on, and runs one animation frame."""
NO_AUTOMATIC_RETRY = """
const later = setTimeout;
window.setTimeout = (action, ms) => ms < 1000 && later(action, ms);
"""


class ViewerTab(Tab):
    def __init__(self, page):
        super().__init__(page)
        page.set_default_timeout(120_000)  # Software rendering on a busy machine is slow.
        self.session = page.context.new_cdp_session(page)
        self.session.send("Page.enable")
        page.add_init_script(STILL_BAR)

    def open(self, address, size, before):
        """Go to a URL or a path. The script `before` runs ahead of the page's own."""
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        source = {"source": f"{{{before}}}"}
        self._script = self.session.send("Page.addScriptToEvaluateOnNewDocument", source)
        self.page.goto(
            address if isinstance(address, str) else address.as_uri(), wait_until="commit"
        )

    def clear(self):
        self.session.send("Page.removeScriptToEvaluateOnNewDocument", self._script)
        self.page.goto("about:blank")
        self.requests.clear()
        self.complaints.clear()

    @property
    def size(self):
        return tuple(self.page.viewport_size.values())

    def message(self):
        """What the page says once something has gone wrong."""
        shown = "window.message?.hidden === false && cause.textContent"
        return self.page.wait_for_function(shown, polling=20).json_value()

    def picture(self):
        """float (H, W, 3): the finished picture, without the text and controls over it."""
        self.wait_until_drawn()
        # Playwright's own screenshot takes several times the work.
        self.page.evaluate("(rule) => document.styleSheets[0].insertRule(rule)", CANVAS_ALONE)
        shot = self.session.send("Page.captureScreenshot", {"optimizeForSpeed": True})["data"]
        self.page.evaluate("document.styleSheets[0].deleteRule(0)")
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(shot))).convert("RGB")) / 255

    def wait_until_drawn(self):
        self.wait_until("window.view?.ariaBusy === 'false'")

    def shared(self, name):
        """The "link" or the "flags" that the share panel shows."""
        self.wait_until("document.querySelector('#toolbar:not([hidden])')")
        return self.page.evaluate(
            """(name) => {
                const button = document.getElementById("show-share");
                const open = document.querySelector("#toolbar [aria-expanded=true]");
                button.click();
                (open ?? button).click();
                return document.getElementById(name).textContent;
            }""",
            name,
        )

    def linked(self):
        """The entries of the link to the current view."""
        return dict(parse_qsl(urlsplit(self.shared("link")).fragment))

    def go_to(self, entries):
        """Change the fragment of the address, and wait until the page has followed it."""
        self.page.evaluate(
            """(hash) => new Promise((resolve) => {
                addEventListener("hashchange", () => resolve(), { once: true });
                location.hash = hash;
            })""",
            entries,
        )

    def linked_view(self):
        return linked_view(self.shared("link"), self.size)

    def drag(self, across, down, button="left"):
        mouse, (x, y) = self.page.mouse, np.divide(self.size, 2)
        mouse.move(x, y)
        mouse.down(button=button)
        mouse.move(x + across, y + down, steps=2)
        mouse.up(button=button)

    def touch(self, *steps):
        """Each step is an event ("Start", "Move" or "End") and the (x, y) of each finger."""
        for kind, *fingers in steps:
            points = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(fingers)]
            self.session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )

    def press(self, selector):
        """Tap on a touch screen, and otherwise click."""
        has_touch = self.page.evaluate("navigator.maxTouchPoints")
        (self.page.tap if has_touch else self.page.click)(selector)

    def press_at(self, x, y):
        has_touch = self.page.evaluate("navigator.maxTouchPoints")
        (self.page.touchscreen.tap if has_touch else self.page.mouse.click)(x, y)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})
        self.wait_until(f"view.width === {width} && view.height === {height}")

    def boxes(self, selector):
        """(left, top, right, bottom) of each element that shows."""
        return self.page.evaluate(
            """(selector) => [...document.querySelectorAll(selector)]
                .map((each) => each.getBoundingClientRect()).filter((box) => box.width)
                .map((box) => [box.left, box.top, box.right, box.bottom])""",
            selector,
        )

    def assert_usable(self, selector):
        """Each of these controls lies in the window, and is large enough for a finger."""
        boxes = self.boxes(selector)
        assert boxes
        for left, top, right, bottom in boxes:
            assert min(right - left, bottom - top) >= 40
            assert min(left, top) >= 0 and right <= self.size[0] and bottom <= self.size[1]

    def seek(self, frame):
        self.page.fill("#scrub", str(frame))

    def wait_for_frame(self, frame):
        self.wait_until(f"window.frame?.textContent.startsWith('{frame} /')")

    def buffered(self):
        """The frames that the scrub bar shows as downloaded."""
        return self.page.evaluate(
            """[...Array(+scrub.max + 1).keys()].filter((frame) =>
                buffered.firstChild.isPointInFill(new DOMPoint(frame + 0.5, 0.5)))"""
        )


def linked_view(link, size):
    """The camera that a link describes, in a window of this size."""
    entries = dict(parse_qsl(urlsplit(link).fragment))
    azimuth, elevation, distance, fov = (
        float(entries[name]) for name in ("azimuth", "elevation", "distance", "fov")
    )
    up, target = AXES[entries["up"]], np.array(entries["target"].split(","), float)
    if "vertical" in entries:
        up = np.array(entries["vertical"].split(","), float)
        up = tuple(up / np.linalg.norm(up))
    eye = target + distance * direction(up, azimuth, elevation)
    fov, near = vertical_fov(fov, size, float(entries["across"])), min(0.2, distance / 5)
    return View.looking_at(eye, target, up=up, size=size, fov=fov, near=near)


def vertical_fov(fov, size, across=None):
    """A narrow window shows more above and below, so that it keeps the angle `across`."""
    slope = math.tan(math.radians(min(fov, 50) if across is None else across) / 2)
    return max(fov, math.degrees(2 * math.atan(slope * size[1] / size[0])))


def first_view(scene, up="-y", size=(SIDE, SIDE), fov=50, **camera):
    return Framing.of(scene, up).view(size, fov=vertical_fov(fov, size), **camera)


def framed(scene, size=(SIDE, SIDE)):
    """Options that open a page on `first_view`. They spare the search for a capture's cameras."""
    center = Framing.of(scene).center
    distance = np.linalg.norm(first_view(scene, size=size).eye - center)
    return {"look_at": tuple(center), "distance": distance}


def pixel_of(view, point):
    seen = view.rotation @ (point - view.eye)
    return seen[:2] / seen[2] * view.focal + view.principal


def psnr(picture, cloud, view, background=BLACK):
    return decibels(picture, render(cloud, view, background))


def assert_shows(tab, cloud, view, background=BLACK):
    """Blending in eight bits costs the page some precision; a wrong view scores under 25 dB."""
    picture = tab.picture()
    score = psnr(picture, cloud, view, background)
    assert score > 40, f"{score:.1f} dB"
