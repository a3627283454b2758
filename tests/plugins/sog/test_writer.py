import json
import zipfile

import numpy as np
import pytest
from PIL import Image

import convertkit
from benchmarks.sog_peers import LEICA, RECORDED
from convertkit import UsageError
from convertkit.maths import hilbert_keys
from tests.support.clouds import notes, random_cloud, with_value


def test_leica_beats_every_recorded_encoder(shared_data, splat_transform, judge, tmp_path):
    peers = [peer for peer in RECORDED if peer.scene == LEICA]
    trials = [({"sog_quality": peer.matched_by}, peer, 0.95) for peer in peers]
    [gpu] = [peer for peer in peers if peer.on_gpu]
    trials += [({}, gpu, 1.1), ({"sog_palette": gpu.palette}, gpu, 0.95)]
    clouds = []
    for options, peer, share in trials:
        report = convertkit.convert(shared_data / LEICA, tmp_path / "a.sog", force=True, **options)
        assert report.output["bytes"] <= share * peer.size
        splat_transform(tmp_path / "a.sog", tmp_path / "a.ply")
        clouds.append(judge.load(tmp_path / "a.ply"))
    reached = judge.psnr(judge.load(shared_data / LEICA), *clouds)
    assert (np.array(reached) >= [peer.psnr for _, peer, _ in trials]).all()


def test_each_named_level_is_larger_and_truer(tmp_path):
    cloud = random_cloud(2000)
    reports = [
        convertkit.write(cloud, tmp_path / f"{level}.sog", sog_quality=level, verify=True)
        for level in ("low", "medium", "high", "max")
    ]
    assert (np.diff([report.output["bytes"] for report in reports]) > 0).all()
    assert (np.diff([report.errors["color"].rms for report in reports]) <= 0).all()


def test_a_bundle_is_as_playcanvas_needs_it(tmp_path):
    convertkit.write(random_cloud(1000, 2), path := tmp_path / "a.sog", sog_palette=70)
    assert path.read_bytes()[-22:-18] == b"PK\5\6"
    bundle = zipfile.ZipFile(path)
    meta = json.loads(bundle.read("meta.json"))
    assert (meta["version"], meta["shN"]["count"], meta["shN"]["bands"]) == (2, 70, 2)
    assert [len(meta[key]["codebook"]) for key in ("scales", "sh0", "shN")] == [256] * 3
    for name in set(bundle.namelist()) - {"meta.json"}:
        assert bundle.read(name)[12:16] == b"VP8L"
        assert Image.open(bundle.open(name)).size == ((512, 2) if "centroids" in name else (32, 32))


def test_a_few_wild_values_do_not_use_up_a_codebook(tmp_path):
    cloud = random_cloud(5000, 0)
    wild = with_value(cloud, "sh_dc", np.s_[:5, 0], [-900, -300, 200, 500, 4000])
    wild = with_value(wild, "log_scales", np.s_[5:8, 0], [-35, -25, -18])
    tame, found = (
        convertkit.write(each, tmp_path / "a.sog", force=True, verify=True)
        for each in (cloud, wild)
    )
    assert not found.losses
    for name in ("color", "scale"):
        assert found.errors[name].rms < 1.1 * tame.errors[name].rms


def test_the_palette_finds_clusters(tmp_path):
    cloud = random_cloud(6000)
    cloud = cloud.replace(sh_rest=cloud.sh_rest[np.arange(6000) % 50] + 0.005 * cloud.sh_rest)
    report = convertkit.write(cloud, tmp_path / "a.sog", verify=True)
    assert report.details["sog"]["palette"] < 100
    assert report.errors["sh"].worst < 0.02


def test_a_far_outlier_gets_a_warning(tmp_path):
    cloud = random_cloud(sh_degree=0)
    cloud = cloud.replace(positions=cloud.positions + 50_000)
    report = convertkit.write(with_value(cloud, "positions", 0, 0), tmp_path / "a.sog")
    assert "positions" in notes(report, "warning")
    assert "positions" in notes(report, "changed")


def test_rewriting_a_folder_leaves_no_stale_palette(tmp_path):
    convertkit.write(random_cloud(), tmp_path / "meta.json")
    convertkit.write(random_cloud(sh_degree=0), tmp_path / "meta.json", force=True)
    assert not list(tmp_path.glob("shN*"))


def test_an_image_that_the_old_index_does_not_list_is_kept(tmp_path):
    convertkit.write(cloud := random_cloud(sh_degree=0), tmp_path / "meta.json")
    (tmp_path / "shN_labels.webp").write_text("mine")
    convertkit.write(cloud, tmp_path / "meta.json", force=True)
    assert (tmp_path / "shN_labels.webp").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.sog", {"sog_palette": 70_000}, "--sog-version 3"),
        ("a.sog", {"sog_quality": "best"}, "low, medium, high, max"),
        ("lod-meta.json", {"format": "sog"}, "--to streamed-sog"),
    ],
)
def test_what_cannot_be_written(name, options, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        convertkit.write(random_cloud(), tmp_path / name, **options)


def test_the_hilbert_curve_only_steps_to_a_neighbour():
    cells = np.indices((16, 16, 16)).reshape(3, -1)
    path = cells[:, np.argsort(hilbert_keys((2 * cells).astype(np.uint16)))]
    assert (np.abs(np.diff(path)).sum(0) == 1).all()


def test_harmonics_that_the_palette_cuts_off_are_reported(tmp_path):
    cloud = random_cloud()
    rest = cloud.sh_rest.copy()
    rest[[3, 70], 1, 2] = 1e20, -3e38
    report = convertkit.convert(cloud.replace(sh_rest=rest), tmp_path / "a.sog")
    assert notes(report, "clamped") == {"sh": 2}
