import json
import pickle

import numpy as np
import pytest

import convertkit
from convertkit import InputError, UnsupportedError
from convertkit.maths import Similarity
from convertkit.model import transform
from tests.plugins.checkpoint.saving import dataparser, gsplat, inria, saved, splatfacto, tensors
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud
from tests.support.specimens import written
from tests.support.vectors import save, zipped

RUN = "outputs/fox/splatfacto/2026-01-02_030405"


def scene(count, layout=None):
    cloud = random_cloud(count, 1)
    return saved(layout(tensors(cloud))) if layout else written(cloud, "a.ply").data


def original_run():
    return {
        "cameras.json": written(random_cameras(2, 0), "cameras.json").data,
        "input.ply": scene(1),
        "chkpnt15000.pth": scene(2, inria),
        "point_cloud/iteration_7000/point_cloud.ply": scene(3),
        "point_cloud/iteration_30000/point_cloud.ply": scene(4),
        "point_cloud/iteration_40000/unfinished": b"",
    }


def eyes_of(cloud):
    return [poses.eyes for lead in cloud.space.seen_from.leads for poses in lead.captures()]


def centres_of(capture):
    return capture.images.centers[np.argsort(capture.images.names)]


def test_the_original_trainers_folder(tmp_path):
    run = save(original_run(), tmp_path / "run")
    assert {"format": "trainer-output", "step": 30000}.items() <= convertkit.info(run).items()
    for source in (run, run / "point_cloud", zipped(original_run())):
        cloud = convertkit.read(source)
        assert len(cloud) == 4
        [eyes] = eyes_of(cloud)
        assert eyes == pytest.approx(centres_of(random_cameras(2, 0)))
    assert len(convertkit.read(run, kind="cameras").images) == 2
    save({"chkpnt31000.pth": scene(5, inria)}, run)
    assert len(convertkit.read(run)) == 5


def test_gsplats_checkpoint_comes_before_its_ply_of_one_rank(tmp_path):
    files = {f"ckpts/ckpt_29999_rank{rank}.pt": scene(3, gsplat) for rank in range(2)}
    files |= {"ckpts/ckpt_6999_rank0.pt": scene(1, gsplat), "ply/point_cloud_29999.ply": scene(3)}
    assert len(convertkit.read(save(files, tmp_path))) == 6


@pytest.mark.parametrize(
    ("name", "text", "mode"),
    [
        ("cfg.yml", "antialiased: true\n", "antialiased"),
        ("cfg.yml", "not_antialiased: true\nantialiased: false\n", "plain"),
        (
            "config.yml",
            "\ufeffa: !!python/name:b\r\n  rasterize_mode: antialiased\r\n",
            "antialiased",
        ),
        ("config.yml", "    rasterize_mode: classic\n", "plain"),
        ("cfg.json", json.dumps({"a": 1, "model_type": "2dgs"}), "2dgs"),
    ],
)
def test_the_settings_give_the_render_mode(tmp_path, name, text, mode):
    save({name: text.encode(), "ckpts/ckpt_9.pt": scene(2, gsplat)}, tmp_path)
    for source in (tmp_path, tmp_path / "ckpts" / "ckpt_9.pt"):
        cloud = convertkit.read(source)
        assert cloud.render_mode == convertkit.info(source)["render_mode"] == mode
        assert np.isinf(cloud.log_scales).any() == (mode == "2dgs")


def nerfstudio_project(folder, capture_folder):
    """One camera at (1, 2, 3) of the capture, which its transforms.json has turned to (1, 3, −2).

    The dataparser subtracts (0, 1, 0) from that and halves it.
    """
    applied = [[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0]]
    pose = [[1, 0, 0, 1], [0, 1, 0, 3], [0, 0, 1, -2], [0, 0, 0, 1]]
    frames = [{"file_path": "a.jpg", "transform_matrix": pose}]
    capture = {"fl_x": 50, "w": 64, "h": 48, "frames": frames, "applied_transform": applied}
    files = {
        f"{capture_folder}/transforms.json": json.dumps(capture).encode(),
        f"{RUN}/config.yml": f"data: {folder / capture_folder}\n".encode(),
        f"{RUN}/dataparser_transforms.json": dataparser(
            np.subtract(applied, [[0] * 4, [0, 0, 0, 1], [0] * 4]), 0.5
        ),
        f"{RUN}/nerfstudio_models/step-000029999.ckpt": scene(3, splatfacto),
        "outputs/fox/splatfacto/2025-12-31_235959/nerfstudio_models/step-000099999.ckpt": b"older",
        "outputs/fox/splatfacto/2026-02-02_000000/config.yml": b"saved: nothing",
    }
    return save(files, folder)


def test_nerfstudios_cameras_are_found_and_moved(tmp_path):
    nerfstudio_project(tmp_path, "data/fox")
    for source in ("outputs/fox", RUN, f"{RUN}/nerfstudio_models/step-000029999.ckpt"):
        cloud = pickle.loads(pickle.dumps(convertkit.read(tmp_path / source)))
        assert np.array(eyes_of(cloud)) == pytest.approx(np.array([[[0.5, 1, -1]]]))


def test_a_capture_elsewhere_is_read_only_if_the_user_names_it(tmp_path):
    run = nerfstudio_project(tmp_path, "private") / RUN
    assert eyes_of(convertkit.read(run)) == []
    [eyes] = eyes_of(convertkit.read(run, seen_from=tmp_path / "private"))
    assert eyes[0] == pytest.approx([0.5, 1, -1])
    with pytest.raises(UnsupportedError, match="saves no cameras"):
        convertkit.read(run, kind="cameras")
    (run / "dataparser_transforms.json").write_bytes(dataparser(np.eye(4)[:3] * [1, 2, 3, 0], 1))
    with pytest.raises(InputError, match=r"dataparser_transforms\.json: its transform is not"):
        convertkit.read(run, seen_from=tmp_path / "private")


@pytest.mark.parametrize("signs", [None, (1, 1, 1), (1, -1, -1), (-1, -1, 1)])
def test_gsplats_normalisation_is_worked_out_again(tmp_path, signs):
    """Level cameras 4 from the origin look at it. The points spread most along z, then x, and
    their median is at (0, 0, 1). Without `signs`, the trainer left the capture as it was."""
    spreads = np.random.default_rng(0).exponential(size=(3, 9)) * [[1], [0.2], [5]]
    points = np.stack(np.meshgrid(*spreads), -1).reshape(-1, 3)
    points += [0, 0, 1] - np.median(points, 0)
    axes = [Similarity.from_degrees(0, degrees, 0).orthogonal for degrees in (0, 90, 180, 270)]
    frames = [
        {"file_path": f"{n}.jpg", "transform_matrix": np.c_[a * [1, -1, -1], -4 * a[:, 2]].tolist()}
        for n, a in enumerate(axes)
    ]
    cloud = random_cloud(len(points), 0, positions=points)
    capture = {"fl_x": 50, "w": 64, "h": 48, "frames": frames, "ply_file_path": "a.ply"}
    convertkit.write(cloud, tmp_path / "a.ply", "point-ply")
    moved = Similarity()
    if signs:
        aligned = Similarity(np.eye(3)[[2, 0, 1]], 0.25, np.array([-0.25, 0, 0]))
        moved = aligned.then(Similarity.flip(*signs))
    trained = saved(gsplat(tensors(transform(cloud, moved, convertkit.Report()))))
    files = {"results/a/ckpts/ckpt_9_rank0.pt": trained}
    save(files | {"transforms.json": json.dumps(capture).encode()}, tmp_path)
    [eyes] = eyes_of(convertkit.read(tmp_path / "results" / "a"))
    assert eyes == pytest.approx(moved.apply([-4 * each[:, 2] for each in axes]), abs=1e-5)


def test_checkpoints_get_in_no_other_scenes_way(tmp_path):
    files = {"f1.ply": scene(2), "weights.pth": saved({}), "chkpnt.pth": scene(3, inria)}
    assert len(convertkit.read(zipped(files))) == 2
    assert len(convertkit.read(zipped({"a/chkpnt.pth": scene(3, inria)}))) == 3
    save(files | {"f2.ply": scene(2)}, tmp_path / "in" / "clip")
    assert convertkit.read(tmp_path / "in" / "clip").frame_count == 2


def test_a_batch_takes_checkpoints_only_when_told_to(tmp_path):
    save(
        {"a.ply": scene(2), "a.pth": scene(3, inria), "ckpts/ckpt_9.pt": scene(4, gsplat)},
        tmp_path / "in",
    )
    convertkit.write(random_cloud(5, 0), tmp_path / "in" / "small", "gsplat-png")
    for source, counts in [(None, [2, 5]), ("checkpoint", [3, 4])]:
        out = tmp_path / str(source)
        convertkit.batch(tmp_path / "in", out, "ply", source_format=source, threads=1)
        assert sorted(len(convertkit.read(file)) for file in out.rglob("*.ply")) == counts
