import pickle
import sys

import pytest

import convertkit
from convertkit import InputError
from convertkit_plugins.checkpoint.pickles import Vocabulary, load
from tests.plugins.checkpoint.saving import Call, Pickled, gsplat, members, saved, tensors
from tests.support.clouds import example_cloud
from tests.support.vectors import zipped

MODULE = "leaves_a_mark"


@pytest.fixture
def mark(tmp_path, monkeypatch):
    """The file that a harmless module of our own makes as soon as it is imported."""
    path = tmp_path / "mark"
    source = f"open({str(path)!r}, 'w').close()\ndef nothing(): pass\n"
    (tmp_path / f"{MODULE}.py").write_text(source, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    yield path
    sys.modules.pop(MODULE, None)


@pytest.mark.parametrize(
    "call",
    [
        Call(MODULE, "nothing", ()),
        Pickled(b"\x8c\x0d" + MODULE.encode() + b"\x8c\x07nothing" + pickle.STACK_GLOBAL),
        Pickled(pickle.MARK + pickle.INST + f"{MODULE}\nnothing\n".encode()),
    ],
)
def test_nothing_that_a_pickle_names_is_run(call, mark):
    data = saved(gsplat(tensors(example_cloud())) | {"optimizers": call})
    for step in (convertkit.read, convertkit.info):
        with pytest.raises(InputError, match=f"names '{MODULE}.nothing'|uses INST"):
            step(data)
    assert "its pickle" in convertkit.check(data)[0].message
    assert not mark.exists()
    assert MODULE not in sys.modules
    # The same instructions do run the module in Python's own unpickler.
    pickle.loads(members(call)["a/data.pkl"])
    assert mark.exists()


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_plain_data_is_read_as_python_reads_it(protocol):
    twice = [1.5, None]
    value = {
        "a": (twice, twice, 2**40),
        "b": [(), (True,), (1, 300), ("é", -1, 0, False)],
        "c": [0],
    }
    assert load(pickle.dumps(value, protocol), Vocabulary({}, str)) == value


def test_deep_nesting_is_never_hashed_or_walked():
    key = Pickled(pickle.EMPTY_TUPLE + pickle.TUPLE1 * 20_000)
    state = gsplat(tensors(example_cloud())) | {key: key}
    assert len(convertkit.read(saved(state))) == 3


@pytest.mark.parametrize(
    "data", [b"", b"\x80\x02.", b"h\x07.", b"t.", b"K\x01)R.", b"K\x01K\x02a."]
)
def test_damage(data):
    with pytest.raises(InputError, match="pickle is damaged"):
        convertkit.read(zipped({"a/data.pkl": data}))
