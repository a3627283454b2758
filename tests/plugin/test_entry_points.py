import sys
import zipfile
from importlib import metadata

from convertkit.plugin.entry_points import entry_points


def test_the_entries_are_those_that_importlib_finds(tmp_path, monkeypatch):
    files = {
        "first/My_Plugin-2.0.dist-info": "[other]\nx = y\n\n[convertkit]\n#n=o\nnew=a.b : c\n",
        "second/my.plugin-1.0.dist-info": "[convertkit]\nshadowed = old\n",
        "second/legacy.egg-info": "[convertkit]\r\nlegacy = d:e [extra]\r\n[z]\r\nw = v\r\n",
    }
    for name, text in files.items():
        (folder := tmp_path / name).mkdir(parents=True)
        (folder / "entry_points.txt").write_bytes(text.encode())
    folders = [tmp_path / "first", tmp_path / "missing", tmp_path / "second"]
    monkeypatch.setattr(sys, "path", [*map(str, folders), *sys.path])
    expected = {
        (each.name, ":".join(filter(None, [each.module, each.attr])))
        for each in metadata.entry_points(group="convertkit")
    }
    assert {("new", "a.b:c"), ("legacy", "d:e"), ("sog", "convertkit_plugins.sog")} <= expected
    assert sorted(entry_points("convertkit")) == sorted(expected)


def test_a_distribution_in_a_zip_is_found(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        archive.writestr("zipped-1.dist-info/METADATA", "Name: zipped\nVersion: 1\n")
        archive.writestr("zipped-1.dist-info/entry_points.txt", "[convertkit]\nzipped = a:b\n")
    monkeypatch.syspath_prepend(tmp_path / "app.zip")
    assert {("zipped", "a:b"), ("sog", "convertkit_plugins.sog")} <= set(entry_points("convertkit"))
