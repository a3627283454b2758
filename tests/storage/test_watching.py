import pytest

import convertkit
from convertkit.plugin import Operation
from tests.storage.folders import clip
from tests.support.plugins import install, offering


@pytest.mark.parametrize("name", ["in", "in/frames.json"])
def test_a_clip_that_is_replaced_while_it_is_read_gives_no_mix(name, monkeypatch, tmp_path):
    def replace_the_input(model, _value, _context):
        convertkit.write(clip(3, seed=1), tmp_path / "in/%d.ply", force=True)
        return model

    race = Operation(name="race", summary="", apply=replace_the_input, kinds=("sequence",))
    install(monkeypatch, "race", offering(operations=[race]))
    convertkit.write(clip(3), tmp_path / "in/%d.ply")
    with pytest.raises(convertkit.InputError, match="replaced while it was being read"):
        convertkit.convert(tmp_path / name, tmp_path / "out/%d.ply", edits="race")
    assert not (tmp_path / "out").exists()
