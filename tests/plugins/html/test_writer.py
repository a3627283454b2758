"""What is written, without a browser."""

import base64
import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest

import convertkit
from convertkit import CloudSequence
from convertkit_plugins.html import bundle, page, writer
from tests.plugins.html.browser import framed
from tests.plugins.html.scenes import drifting
from tests.storage.folders import contents
from tests.support.clouds import notes, random_cloud, with_value

VIEWER_BYTES = 85_000


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], {}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.name = dict(attributes).get("id") or dict(attributes).get("data-file") or tag

    def handle_endtag(self, tag):
        self.name = None

    def handle_data(self, data):
        self.texts.setdefault(getattr(self, "name", None), []).append(data)

    def data(self, name):
        return b"".join(map(base64.b64decode, self.texts.get(name, [])))

    @property
    def settings(self):
        return json.loads(self.texts["settings"][0])


@pytest.fixture
def clip_file(tmp_path):
    frames = CloudSequence.of([random_cloud(50, 0, seed) for seed in range(3)])
    # Settings that writing it again would not choose.
    convertkit.write(frames, tmp_path / "clip.splat4d", splat4d_gop=2)
    return tmp_path / "clip.splat4d"


def test_the_payload_is_the_splat_file_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "PIECE_BYTES", 3000)
    report = convertkit.write(random_cloud(), tmp_path / "a.html", html_data="splat", html_sh=False)
    convertkit.write(random_cloud(), tmp_path / "a.splat")
    parsed = Parsed(tmp_path / "a.html")
    assert len(parsed.texts["splat"]) == 4
    assert parsed.data("splat") == (tmp_path / "a.splat").read_bytes()
    assert "sh" in notes(report, "dropped")


def test_by_default_the_payload_is_the_scenes_sog(tmp_path):
    for quality in (None, 20):
        convertkit.write(random_cloud(), tmp_path / "a.html", html_quality=quality, force=True)
        convertkit.write(random_cloud(), tmp_path / "a.sog", sog_quality=quality, force=True)
        assert Parsed(tmp_path / "a.html").data("sog") == (tmp_path / "a.sog").read_bytes()


def test_a_page_is_at_most_1_4_times_its_sog_plus_the_viewer(tmp_path, shared_data):
    cloud = convertkit.read(shared_data / "ply" / "brush-leica-sofort-8192.ply")
    page = convertkit.write(cloud, tmp_path / "a.html", **framed(cloud)).output["bytes"]
    sog = convertkit.write(cloud, tmp_path / "a.sog").output["bytes"]
    assert page <= 1.4 * sog + VIEWER_BYTES


def test_the_shell_of_a_static_page_is_small_and_names_no_address(tmp_path):
    convertkit.write(random_cloud(1), tmp_path / "a.html", html_sh=True, html_credit="x" * 200)
    assert (tmp_path / "a.html").stat().st_size < VIEWER_BYTES
    assert not re.search("https?:|WebAssembly", (tmp_path / "a.html").read_text("utf-8"))


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_harmonics_keep_their_precision_beside_an_outlier_and_colours_their_range(tmp_path, degree):
    cloud = with_value(random_cloud(sh_degree=degree), "sh_rest", (0, 0, 0), 30)
    cloud = with_value(cloud, "sh_dc", 1, (-9, 2, 12))
    report = convertkit.write(cloud, tmp_path / "a.html", html_data="splat")
    assert not report.losses
    parsed = Parsed(tmp_path / "a.html")
    table = np.frombuffer(parsed.data("harmonics"), "u1").reshape(300, 3, -1)
    rest = table[..., 1:].view("i1") * 2 ** ((table[..., :1] >> 3) / 2 - 16)
    largest = np.abs(cloud.sh_rest).max(2, keepdims=True)
    assert (np.abs(rest - cloud.sh_rest) <= np.maximum(largest / 179, 1e-5)).all()
    colors = np.frombuffer(parsed.data("splat"), "u1").reshape(300, 32)[:, 24:27] / 255
    np.testing.assert_allclose(colors + (table[..., 0] & 7) - 3, cloud.colors, atol=0.501 / 255)


def test_what_a_page_cannot_show_is_reported(tmp_path):
    cloud = with_value(random_cloud(sh_degree=4, render_mode="2dgs"), "sh_rest", (0, 0, 0), 500)
    cloud = with_value(with_value(cloud, "positions", 5, np.nan), "sh_dc", (1, 1), 40)
    report = convertkit.write(cloud, tmp_path / "a.html", html_data="splat")
    assert notes(report, "dropped") == {"sh": None, "render_mode": None, "invalid_splats": 1}
    assert notes(report, "clamped") == {"sh": 1, "color": 1}
    report = convertkit.write(cloud, tmp_path / "b.html", sh_degree=0)
    assert notes(report, "clamped") == {"color": 1}


def test_the_users_text_stays_text(tmp_path, clip_file):
    text = "</title></script><img src=x> \"é\" & 'q' $script <!--"
    convertkit.convert(clip_file, tmp_path / "plain.html")
    convertkit.convert(
        clip_file, tmp_path / "a.html", html_title=text, html_credit=text, html_url=text
    )
    parsed = Parsed(tmp_path / "a.html")
    assert parsed.texts["title"] == parsed.texts["h1"] == parsed.texts["credit"] == [text]
    assert parsed.settings["urls"] == {"splat4d": text}
    assert [*parsed.tags, "script"] == Parsed(tmp_path / "plain.html").tags


def test_a_page_too_large_for_a_phone_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "PHONE_BYTES", VIEWER_BYTES + 5000)
    cloud = random_cloud(1000, 0)
    [warning] = convertkit.write(cloud, tmp_path / "a.html", html_data="splat").notes
    assert warning.kind == "warning"
    assert "phone" in warning.message and "--html-data streamed-sog" in warning.message
    report = convertkit.write(cloud, tmp_path / "b c.html", html_beside=True, html_data="splat")
    assert not notes(report, "warning")
    assert (tmp_path / "b c.html.splat").stat().st_size == 1000 * 32
    assert Parsed(tmp_path / "b c.html").settings["urls"] == {"splat": "b%20c.html.splat"}


def test_a_clip_is_embedded_as_it_is_unless_edited(tmp_path, clip_file):
    convertkit.convert(clip_file, tmp_path / "a.html")
    assert Parsed(tmp_path / "a.html").data("splat4d") == clip_file.read_bytes()
    convertkit.convert(clip_file, tmp_path / "b.html", edits=[("translate", (10, 0, 0))])
    moved = convertkit.read(Parsed(tmp_path / "b.html").data("splat4d"))
    assert moved[2].positions[:, 0].min() > 8


def test_a_clip_page_carries_the_decoders_licence(tmp_path, clip_file):
    convertkit.convert(clip_file, tmp_path / "a.html")
    assert bundle.source("vendor/fzstd/LICENSE") in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("count", "flags", "status", "cause"),
    [
        (0, [], 1, "no splats"),
        (9, ["--html-url", "a.splat4d"], 2, "needs the input to be the .splat4d"),
        (9, ["--html-url", "a.splat4d", "--html-beside"], 2, "give one"),
        (9, ["--html-annotations", "absent.json"], 1, "cannot be read"),
        (9, ["--distance", "inf"], 2, "--distance"),
        (9, ["--azimuth", "nan"], 2, "--azimuth"),
    ],
)
def test_bad_settings_write_nothing(cli, tmp_path, count, flags, status, cause):
    convertkit.write(random_cloud(count), tmp_path / "a.ply")
    outcome = cli(tmp_path / "a.ply", tmp_path / "a.html", *flags)
    assert outcome.status == status and cause in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["a.ply"]


def test_an_invalid_splat_in_one_frame_is_hidden_not_dropped(tmp_path):
    cloud = random_cloud(2000, 0)
    clips = [[cloud, other] for other in (cloud, with_value(cloud, "positions", 3, np.nan))]
    sound, spoilt = (
        convertkit.write(convertkit.CloudSequence.of(clip), tmp_path / "a.html", force=True)
        for clip in clips
    )
    assert spoilt.output["bytes"] < sound.output["bytes"] + 8000
    assert [note.subject for note in spoilt.losses] == ["invalid_splats"]


@pytest.mark.parametrize("is_clip", [False, True], ids=["scene", "clip"])
def test_a_page_meets_a_target_size(tmp_path, is_clip):
    scene = drifting(2, 400) if is_clip else random_cloud(600, 1)
    usual = convertkit.write(scene, tmp_path / "a.html").output["bytes"]
    convertkit.write(scene, tmp_path / "b.html", target_size=usual - 2000)
    assert usual - 4000 < (tmp_path / "b.html").stat().st_size <= usual - 2000


@pytest.mark.parametrize(
    ("annotations", "cause"),
    [
        (None, "annotations: expected 'array'"),
        ([{"position": [1, 2]}], r"annotations\[0\].position"),
        ([{"position": [1, 2, "nan"]}], r"annotations\[0\].position"),
        ([{"position": [1, 2, 3], "text": {"html": "x"}}], r"annotations\[0\].text"),
        ([{"position": [1, 2, 3]}] * 1001, "<= 1000"),
    ],
)
def test_bad_annotations_are_named(tmp_path, annotations, cause):
    (path := tmp_path / "settings.json").write_text(json.dumps({"annotations": annotations}))
    with pytest.raises(convertkit.InputError, match=f"settings.json.*{cause}"):
        convertkit.write(random_cloud(9), tmp_path / "a.html", html_annotations=path)


def test_only_the_text_and_places_of_annotations_reach_the_page(tmp_path):
    note = {"position": [1, 2, 3], "title": "Tür", "text": "a", "extras": {"key": "private"}}
    document = json.dumps({"annotations": [note], "soundUrl": "private"}, ensure_ascii=False)
    (path := tmp_path / "settings.json").write_text(document + "\r\n", "utf-8-sig")
    convertkit.write(random_cloud(9), tmp_path / "a.html", html_annotations=path)
    [found] = Parsed(tmp_path / "a.html").settings["annotations"]
    assert found == {"position": [-1, -2, 3], "title": "Tür", "text": "a", "shot": None}
    assert "private" not in (tmp_path / "a.html").read_text("utf-8")


def test_options_that_do_not_apply_are_refused(tmp_path):
    options = {"html_data": "splat", "html_quality": 10, "html_budget": 5000}
    with pytest.raises(convertkit.UsageError, match="--html-quality and --html-budget would have"):
        convertkit.write(random_cloud(), tmp_path / "a.html", **options)


@pytest.mark.parametrize(
    "start", ["https://ann:hunter2@", "//ann:p@ss:hunter2@", "HTTP://hunter2@"]
)
def test_a_login_stays_out_of_the_page(tmp_path, clip_file, start):
    convertkit.convert(clip_file, tmp_path / "a.html", html_url=f"{start}example.org/a@1.splat4d")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "hunter2" not in page
    assert "//example.org/a@1.splat4d" in page


def test_a_copied_tree_leaves_nothing_of_the_old_one(tmp_path):
    for name, levels in (("deep", 3), ("flat", 1)):
        convertkit.write(
            random_cloud(90, 0), tree := tmp_path / name / "lod-meta.json", levels=levels
        )
        convertkit.convert(tree, tmp_path / "a.html", html_beside=True, force=True)
    assert contents(tmp_path / "a.html.tiles") == contents(tmp_path / "flat")
