import dataclasses

import pytest

from convertkit.frozen import frozen


def define(decorate):
    @decorate
    class Thing:
        name: str
        size: int = 1
        remark: str = dataclasses.field(default="", compare=False, repr=False)

    return Thing


def test_a_class_behaves_as_a_frozen_dataclass_does():
    ours, theirs = define(frozen()), define(dataclasses.dataclass(frozen=True))
    assert repr(ours("a")) == repr(theirs("a"))
    assert hash(ours("a", 2, "x")) == hash(theirs("a", 2))
    assert ours("a", 1, "x") == ours("a") != ours("b")
    assert ours("a") != theirs("a")
    assert dataclasses.replace(ours("a"), size=2) == ours("a", 2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        ours("a").size = 2


def test_without_eq_only_an_object_equals_itself():
    thing = define(frozen(eq=False))
    assert len({thing("a"), thing("a")}) == 2
