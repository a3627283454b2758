"""For each option: a conversion in which it has an effect, and a value that is not its default."""

import json
import shutil

import numpy as np
from PIL import ExifTags, Image

import convertkit
from tests.meshing.shapes import sphere
from tests.plugins.html.scenes import room
from tests.reliability.specimens import SPECIMENS
from tests.rendering.films.specimens import frame_list, saved
from tests.storage.folders import clip
from tests.support.clouds import random_cloud
from tests.support.motion import ply_of, trained_columns
from tests.support.photos import load_image, save_capture, save_image, small_capture

_VIEW = {
    "azimuth": 40,
    "elevation": 50,
    "distance": 9,
    "look_at": "1,0,0",
    "fov": 30,
    "vertical": "1,1,0",
}
_SMALL_PICTURE = "--image-size 24x24"
_SHORT_VIDEO = "--video-size 64x64 --video-duration 0.15"

JOBS = {
    "scene.ply out/a.ply": {
        "up": "z",
        "place": "13,52,40",
        "crs": "EPSG:32633",
        "ply_normals": False,
        "ply_inria": True,
    },
    "activated.ply out/a.ply": {"ply_activated": True},
    "scene.ply out/a.ply --crs EPSG:32633": {"crs_offset": "400000,5800000,0"},
    "scene.ply out/a.ply --rotate 0,9,0": {"pivot": "1,2,3"},
    "info trained.ply --stats": {"ply_motion": True},
    "trained.ply out/a.ply --time 0.3": {"ply_time_range": "0:2"},
    "wide.ply out/a.compressed.ply": {"compressed_ply_order": "input"},
    "scene.ply out/a.splat": {"splat_order": "importance"},
    "scene.ply out/a.spz": {
        "spz_version": 2,
        "spz_axes": "rub",
        "spz_sh_bits": 6,
        "spz_sh1_bits": 8,
        "spz_fractional_bits": 8,
        "spz_order": "spatial",
    },
    "scene.ply out/a.spz --spz-version 2": {"spz_relabel_axes": True},
    "wide.ply out/a.sog": {
        "sog_version": 3,
        "sog_quality": 10,
        "sog_palette": 4,
        "sog_runs": "100,500",
    },
    "wide.ply out/a.sog --sog-palette 64": {"sog_effort": "fast"},
    "wide.ply out/a.sog --target-size 3000": {"target_effort": "quick"},
    "room.ply out/a.voxel.json --voxel-size 0.25": {
        "voxel_size": 0.2,
        "voxel_opacity": 0.9,
        "voxel_floor_fill": 0.2,
        "collision_mesh": "faces",
        "voxel_external_fill": 0.3,
        "voxel_carve": "1.6,0.2",
    },
    "room.ply out/a.voxel.json --voxel-size 0.25 --voxel-external-fill 0.3": {"seed_pos": "99,0,0"},
    "ball.ply out/a.stl": {"mesh_triangles": 500, "mesh_voxel": 0.2},
    "scene.ply out/a.glb": {"gltf_turn": "x", "gltf_compression": "spz"},
    "scene.glb out/a.ply": {"gltf_scales": "log"},
    "scene.ply out/a.usda": {
        "usd_up_axis": "z",
        "usd_meters_per_unit": 0.01,
        "usd_axes": "unchanged",
        "usd_precision": "half",
    },
    "scene.ply out/lod-meta.json": {"levels": 2, "tile_splats": 16, "streamed_sog_quality": 10},
    "scene.ply out/lod-meta.json --levels 2": {"level_effort": "merge"},
    "tree/lod-meta.json out/a.ply": {"level": 1},
    "lcc/meta.lcc out/a.ply": {"lcc_axes": "unchanged"},
    "clip out/a.splat4d": {
        "splat4d_quality": 10,
        "splat4d_pos_mm": 50,
        "splat4d_scale_pct": 20,
        "splat4d_color_levels": 20,
        "splat4d_rot_steps": 4,
        "splat4d_gop": 2,
        "splat4d_fps": 7,
        "splat4d_effort": 3,
        "splat4d_order": "input",
        "splat4d_denoise_colors": True,
    },
    "scene.ply out/a.html": {
        "html_title": "T",
        "html_credit": "C",
        "html_data": "streamed-sog",
        "html_quality": 10,
        "html_sh": False,
        "html_beside": True,
        "html_navigation": "fly",
        "html_background": "red",
        "html_toolbar": False,
        "html_collision": True,
        "html_annotations": "notes.json",
        **_VIEW,
    },
    "tree/lod-meta.json out/a.html --html-beside": {"html_budget": 5000},
    "tree/lod-meta.json out/a.html": {"html_url": "tiles/lod-meta.json"},
    f"scene.ply out/a.jpg {_SMALL_PICTURE}": {
        "image_size": "8x8",
        "image_background": "red",
        "image_eye": "0,0,9",
        "image_type": "webp",
        "image_quality": 10,
        **_VIEW,
    },
    "scene.ply out/%d.png --image-size 24x12": {
        "image_depth": True,
        "lens": "equirect",
        "camera_path": "path.json",
    },
    "scene.ply out/a.png --image-size 24x12 --lens ortho": {"place": "13,52,40"},
    "scene.ply out/a.png --image-size 300x100": {"image_plans": True},
    f"scene.ply out/%d.png {_SMALL_PICTURE}": {"image_cameras": "capture"},
    f"scene.ply out/%d.png {_SMALL_PICTURE} --image-cameras capture": {"image_camera": "1"},
    f"scene.ply out/a.png {_SMALL_PICTURE}": {"seen_from": "capture"},
    f"capture out/a.png {_SMALL_PICTURE}": {"with_scene": "scene.ply"},
    f"scene.ply out/a.mp4 {_SHORT_VIDEO}": {
        "video_size": "64x66",
        "video_duration": 0.1,
        "video_fps": 20,
        "video_codec": "hevc",
        "video_bitrate": "10k",
        "video_revolutions": 0.1,
        "video_ease": 1,
        "video_background": "red",
        "lens": "fisheye",
        "camera_path": "path.json",
        **_VIEW,
    },
    "capture out/ --to colmap": {
        "colmap_model": "pinhole",
        "colmap_text": True,
        "photos": "copy",
        "downscale": 2,
    },
    "capture out/ --to colmap --photos copy": {"photo_dir": "other-photos", "photo_tags": "keep"},
    "capture out/transforms.json": {"nerfstudio_dialect": "instant-ngp"},
    "sizeless/transforms.json out/cameras.json": {"nerfstudio_size": "90x60"},
    "metashape/cameras.xml out/transforms.json": {
        "metashape_local": True,
        "metashape_component": 1,
        "photo_extension": "png",
    },
    "polycam/capture out/cameras.json": {"polycam_min_blur_score": 50},
    "realityscan/capture/cameras.csv out/transforms.json": {
        "realityscan_size": "90x60",
        "realityscan_division": True,
    },
}
"""By command line: the options that change its output."""


def furnish(folder):
    scene = random_cloud(40, 2)
    convertkit.write(scene, folder / "scene.ply")
    convertkit.write(scene, folder / "scene.glb")
    convertkit.write(scene, folder / "tree/lod-meta.json", levels=2)
    convertkit.write(random_cloud(600, 1), folder / "wide.ply")
    convertkit.write(scene[:2], folder / "dot.ply")
    convertkit.write(scene[1:3], folder / "other-dot.ply")
    convertkit.write(room(), folder / "room.ply")
    convertkit.write(sphere().cloud, folder / "ball.ply")
    notes = {"annotations": [{"position": [0, 0, 0], "title": "T"}]}
    (folder / "notes.json").write_text(json.dumps(notes))
    convertkit.write(clip(3), folder / "clip/%d.ply")
    (folder / "trained.ply").write_bytes(ply_of(trained_columns("spacetime")))
    saved(frame_list(), folder / "path.json")
    save_capture(small_capture(), folder / "capture")
    shutil.move(
        save_capture(small_capture(), folder / "x", waves=3) / "images", folder / "other-photos"
    )
    sizeless = {
        "camera_angle_x": 1,
        "frames": [{"file_path": "a.png", "transform_matrix": np.eye(4).tolist()}],
    }
    (folder / "sizeless").mkdir()
    (folder / "sizeless/transforms.json").write_text(json.dumps(sizeless))
    activated = scene.replace(log_scales=scene.scales, opacity_logits=scene.alphas)
    convertkit.write(activated, folder / "activated.ply")
    (tags := Image.Exif())[ExifTags.Base.Artist] = "A"
    for photo in (folder / "capture/images").iterdir():
        save_image(load_image(photo), photo, exif=tags)
    for name in ("lcc", "metashape", "polycam", "realityscan"):
        SPECIMENS[name]()[0].save(folder / name)
    chunk = folder / "metashape/cameras.xml"
    other = (
        '<camera id="3" sensor_id="0" component_id="1" label="d"><transform>{}</transform></camera>'
    )
    other = other.format(" ".join(map(str, np.eye(4).flat)))
    text = chunk.read_text().replace('label="a.jpg"', 'label="a"')
    chunk.write_text(text.replace("</cameras>", f"{other}</cameras>"))
    for sharp in list((folder / "polycam").rglob("7.*")):
        blurred = sharp.read_bytes().replace(b'"blur_score": 100', b'"blur_score": 1')
        sharp.with_stem("8").write_bytes(blurred)
