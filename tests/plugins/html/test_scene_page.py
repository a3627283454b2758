"""A static page in Chromium, against the CPU renderer."""

import json
import math

import numpy as np
import pytest

import convertkit
from convertkit.rendering.framing import Framing
from convertkit.rendering.options import parse_color
from convertkit_plugins.html import page
from tests.plugins.html.browser import (
    BACKENDS,
    NO_AUTOMATIC_RETRY,
    PAIRS,
    SIDE,
    assert_shows,
    first_view,
    psnr,
)
from tests.plugins.html.scenes import SMALL
from tests.support.browser import decibels
from tests.support.clouds import random_cloud, with_value
from tests.support.http_server import serving

# More than one row of a WebGL texture, and a part of the next.
CLOUD = random_cloud(1900)
FLAT = CLOUD.limited_to_sh_degree(0)


@pytest.fixture(scope="module")
def flat_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "flat.html"
    convertkit.write(FLAT, path, html_data="splat")
    return path


@pytest.mark.parametrize("backend", BACKENDS)
def test_it_opens_from_a_file_alone_and_a_drag_turns_it(browse, tmp_path, backend, monkeypatch):
    monkeypatch.setattr(page, "PIECE_BYTES", 30_000)
    convertkit.write(CLOUD, tmp_path / "a.html", html_data="splat")
    tab = browse(tmp_path / "a.html", backend)
    view = first_view(CLOUD)
    assert_shows(tab, CLOUD, view)
    assert psnr(tab.picture(), FLAT, view) < 30
    assert tab.page.get_attribute("#view", "data-backend") == backend

    tab.drag(-60, 10)
    turn, lift = (math.degrees(4 * pixels / SIDE) for pixels in (60, 10))
    distance = np.linalg.norm(view.eye - Framing.of(CLOUD).center)
    turned = first_view(CLOUD, azimuth=turn, elevation=20 + lift, distance=distance)
    assert_shows(tab, CLOUD, turned)
    assert psnr(tab.picture(), CLOUD, view) < 20
    assert [url for url in tab.requests if not url.startswith("blob:")] == [
        (tmp_path / "a.html").as_uri()
    ]
    assert tab.complaints == []


@pytest.mark.parametrize("backend", BACKENDS)
def test_antialiasing_up_axis_background_and_a_view_from_inside(browse, tmp_path, backend):
    cloud = random_cloud(sh_degree=1, render_mode="antialiased")
    cloud = with_value(cloud, "log_scales", (slice(50), 2), -np.inf)
    camera = {"azimuth": 130, "elevation": -35, "distance": 1.5, "target": (1, 0, 1), "fov": 80}
    options = {"look_at" if name == "target" else name: value for name, value in camera.items()}
    options |= {"html_background": "#36c", "html_data": "splat"}
    convertkit.write(cloud, tmp_path / "a.html", up="z", **options)
    tab, view = browse(tmp_path / "a.html", backend), first_view(cloud, "z", **camera)
    assert_shows(tab, cloud, view, (0.2, 0.4, 0.8, 1))
    assert psnr(tab.picture(), cloud.replace(render_mode="plain"), view, (0.2, 0.4, 0.8, 1)) < 40


def test_a_real_capture(browse, tmp_path, shared_data):
    source = shared_data / "ply" / "brush-yashica-t4-8192.ply"
    convertkit.convert(source, tmp_path / "a.html")
    tab = browse(tmp_path / "a.html", "webgpu", size=(160, 90))
    cloud = convertkit.read(source)
    assert decibels(tab.picture(), convertkit.render(cloud, size=tab.size) / 255) > 35


def test_it_opens_on_a_far_cluster_and_sorts_it_despite_an_outlier(browse, tmp_path):
    cloud = FLAT.replace(positions=FLAT.positions + np.array([500, 0, 0]))
    cloud = with_value(cloud, "positions", 7, (500, 0, 1e9))
    convertkit.write(cloud, tmp_path / "a.html", html_data="splat")
    tab = browse(tmp_path / "a.html")
    assert_shows(tab, cloud, first_view(cloud))
    assert (tab.picture().max(2) > 0.1).mean() > 0.2


def test_the_data_beside_the_page_needs_a_server_and_failures_are_told(browse, tmp_path):
    convertkit.write(CLOUD, tmp_path / "a #1.html", html_beside=True, html_data="splat")
    assert "through a web server" in browse(tmp_path / "a #1.html").message()
    with serving(tmp_path) as server:
        tab = browse(server.url("a #1.html"), before=NO_AUTOMATIC_RETRY)
        assert_shows(tab, CLOUD, first_view(CLOUD))
        assert len(server.requests) == 3
        server.troubles = iter([None, "cut"])
        tab.page.reload()
        assert "broke off" in tab.message()
        (tmp_path / "a #1.html.splat").write_bytes(bytes(64))
        tab.page.reload()
        assert "incomplete" in tab.message()
        (tmp_path / "a #1.html.splat").unlink()
        tab.page.reload()
        assert "HTTP 404" in tab.message()


def test_without_a_webgpu_adapter_it_draws_with_webgl2(browse, flat_page):
    tab = browse(flat_page, "webgpu", before="navigator.gpu.requestAdapter = async () => null;")
    assert_shows(tab, FLAT, first_view(FLAT))
    assert tab.page.get_attribute("#view", "data-backend") == "webgl2"


def test_without_webgl2_it_says_so(browse, flat_page):
    tab = browse(flat_page, before="HTMLCanvasElement.prototype.getContext = () => null;")
    assert "needs WebGL2" in tab.message()


@pytest.mark.parametrize(
    ("backend", "version", "degree"), [("webgl2", 2, 3), ("webgpu", 3, 2), ("webgl2", 2, 0)]
)
def test_it_shows_the_sog_as_our_reader_decodes_it(browse, tmp_path, backend, version, degree):
    cloud = random_cloud(sh_degree=degree)
    if degree:  # Colours outside 0…1, which the harmonics may bring back.
        cloud = cloud.replace(sh_dc=2 * cloud.sh_dc)
    for name in ("a.html", "a.sog"):
        convertkit.write(cloud, tmp_path / name, sog_version=version, sog_quality=30)
    tab, view = browse(tmp_path / "a.html", backend), first_view(cloud)
    decoded = convertkit.read(tmp_path / "a.sog")
    assert_shows(tab, decoded, view)
    assert psnr(tab.picture(), cloud, view) < psnr(tab.picture(), decoded, view) - 3
    assert tab.complaints == []


def test_the_first_view_is_the_stills_and_follows_the_shape_of_the_window(browse, flat_page):
    tab = browse(flat_page, size=(320, 120))
    assert_shows(tab, FLAT, Framing.of(FLAT).view((320, 120)))
    tab.page.set_viewport_size({"width": 100, "height": 200})
    tab.wait_until("view.width === 100")
    assert_shows(tab, FLAT, first_view(FLAT, size=(100, 200)))


@pytest.mark.parametrize("data", ["sog", "splat"])
def test_far_from_the_origin_a_small_step_moves_the_picture_by_just_that(browse, tmp_path, data):
    """At these coordinates, neighbouring float32 values are half a unit apart."""
    cloud = SMALL.replace(origin=(500_000.25, -90.0, 5_400_000.125))
    options = {"html_quality": 100} if data == "sog" else {"html_data": data}
    assert not convertkit.write(cloud, tmp_path / "a.html", **options).losses
    tab = browse(tmp_path / "a.html")
    assert_shows(tab, cloud, first_view(cloud))
    tab.drag(3, 1)
    tab.drag(2, 0, "right")
    assert_shows(tab, cloud, tab.linked_view())


LOSSES = {
    "webgl2": "view.getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()",
    "webgpu": "view.getContext('webgpu').getConfiguration().device.destroy()",
}


@pytest.mark.parametrize(("backend", "device"), PAIRS)
def test_it_recovers_from_a_lost_graphics_context(browse, small_page, backend, device):
    tab = browse(small_page, backend, device=device)
    tab.picture()
    tab.page.keyboard.press("ArrowLeft")
    tab.page.evaluate(f"window.old = view; {LOSSES[backend]}")
    tab.wait_until("view !== old")
    assert_shows(tab, SMALL, tab.linked_view())
    assert tab.page.get_attribute("#view", "data-backend") == backend
    assert tab.page.is_hidden("#message")


def test_while_the_gpu_stays_away_it_says_so_and_keeps_trying(browse, small_page):
    tab = browse(small_page)
    tab.picture()
    tab.page.evaluate(
        f"""const canvases = HTMLCanvasElement.prototype; window.kept = canvases.getContext;
        {LOSSES["webgl2"]}; canvases.getContext = () => null; 0"""
    )
    assert "graphics card" in tab.message()
    tab.page.evaluate("HTMLCanvasElement.prototype.getContext = kept; 0")
    tab.wait_until("message.hidden")
    assert_shows(tab, SMALL, first_view(SMALL))


def _with_largest_texture(side):
    return f"""
    const gl = WebGL2RenderingContext.prototype, {{ getParameter, texStorage2D }} = gl;
    gl.getParameter = function (name) {{
      return name === this.MAX_TEXTURE_SIZE ? {side} : getParameter.call(this, name);
    }};
    gl.texStorage2D = function (...given) {{
      if (Math.max(given[3], given[4]) > {side}) throw new Error("beyond the limit");
      texStorage2D.apply(this, given);
    }};"""


def test_it_asks_the_browser_for_the_largest_texture(browse, flat_page):
    assert_shows(browse(flat_page, before=_with_largest_texture(64)), FLAT, first_view(FLAT))
    assert "too large" in browse(flat_page, before=_with_largest_texture(32)).message()


def _luminance(colors):
    linear = np.where(colors <= 0.04045, colors / 12.92, ((colors + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722)


def test_text_is_readable_on_white_and_can_be_selected(browse, tmp_path):
    text = {"html_title": "A title", "html_credit": "A credit"}
    convertkit.write(SMALL, tmp_path / "a.html", html_background="white", **text)
    tab = browse(tmp_path / "a.html", device="phone")
    tab.picture()
    shot = _luminance(tab.screenshot())
    for selector in ("h1", "#credit", "#hint span:visible"):
        x, y, width, height = map(round, tab.page.locator(selector).bounding_box().values())
        patch = shot[y : y + height, x : x + width]
        # The contrast that WCAG asks of text, between the letters and what is behind them.
        assert (patch.max() + 0.05) / (np.median(patch) + 0.05) > 4.5
    left, top, _, bottom = tab.boxes("#credit")[0]
    tab.page.mouse.click(left + 5, (top + bottom) / 2, click_count=3)
    assert tab.page.evaluate("String(getSelection())").strip() == "A credit"


@pytest.mark.parametrize(("backend", "data"), [("webgl2", "sog"), ("webgpu", "streamed-sog")])
def test_colours_above_one_are_drawn_without_sh(browse, tmp_path, backend, data):
    bright = FLAT[:500].replace(colors=3 * FLAT[:500].colors, alphas=0.2)
    report = convertkit.write(bright, tmp_path / "a.html", html_data=data, html_quality=100)
    assert report.losses == []
    with serving(tmp_path) as server:
        picture, view = browse(server.url("a.html"), backend).picture(), first_view(bright)
    assert psnr(picture, bright, view) > 35
    assert psnr(picture, bright.replace(colors=bright.colors.clip(0, 1)), view) < 30


@pytest.mark.parametrize(
    ("backend", "device", "degree", "background"),
    [("webgpu", "phone", 0, "transparent"), ("webgl2", "desktop", 1, "#ff000040")],
)
def test_a_shops_page_shows_through(browse, tmp_path, backend, device, degree, background):
    cloud = random_cloud(100, degree)
    options = {"html_background": background, "html_toolbar": False, "html_data": "splat"}
    convertkit.write(cloud, tmp_path / "a.html", **options)
    (tmp_path / "shop.html").write_text(
        """<meta name="viewport" content="width=device-width"><body style="background:#36c">
        <iframe src="a.html" style="position:fixed;inset:0;width:100%;height:100%;border:0">"""
    )
    with serving(tmp_path) as server:
        tab = browse(server.url("shop.html"), backend, device=device)
        tab.wait_until("frames[0]?.view?.ariaBusy === 'false'")
    assert tab.page.evaluate("frames[0].view.dataset.backend") == backend
    *tint, opacity = parse_color(background)
    behind = opacity * np.array(tint) + (1 - opacity) * np.array([0.2, 0.4, 0.8])
    # The screenshot is of the whole window, so a toolbar or a hint would spoil it.
    assert psnr(tab.screenshot(), cloud, first_view(cloud, size=tab.size), (*behind, 1)) > 40


def test_the_page_of_a_z_up_capture_is_upright(browse, tmp_path):
    """Three level cameras stand round a mast of points, which is red at the top."""
    poses = np.tile(np.eye(4), (3, 1, 1))
    for pose, angle in zip(poses, (0, 2, 4), strict=True):
        back = np.array([math.cos(angle), math.sin(angle), 0])
        pose[:3] = np.column_stack([np.cross((0, 0, 1), back), (0, 0, 1), back, 3 * back])
    frames = [
        {"file_path": f"{n}.png", "transform_matrix": p.tolist()} for n, p in enumerate(poses)
    ]
    lens = {"w": 8, "h": 8, "fl_x": 8, "fl_y": 8, "cx": 4, "cy": 4, "ply_file_path": "points.ply"}
    (tmp_path / "transforms.json").write_text(json.dumps(lens | {"frames": frames}))
    points = np.random.default_rng(0).uniform(-1, 1, (200, 3)) * (0.1, 0.1, 1)
    fields = [f"float {axis}" for axis in "xyz"] + [f"uchar {c}" for c in ("red", "green", "blue")]
    lines = ["ply", "format ascii 1.0", "element vertex 200", *(f"property {f}" for f in fields)]
    rows = [f"{x} {y} {z} {'255 0 0' if z > 0 else '0 0 255'}" for x, y, z in points]
    (tmp_path / "points.ply").write_text("\n".join([*lines, "end_header", *rows, ""]))
    with convertkit.view(tmp_path / "transforms.json") as viewing:
        tab = browse(viewing.url)
        picture = tab.picture()
    assert tab.linked()["up"] == "z"
    red, blue = (np.argwhere(2 * picture[..., c] - picture.sum(2) > 0.5).mean(0) for c in (0, 2))
    assert blue[0] - red[0] > 10 and abs(blue[1] - red[1]) < 3
