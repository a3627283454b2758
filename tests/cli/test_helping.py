import pytest

from convertkit.cli.parser import COMMANDS
from convertkit.plugin.registry import installed


def test_the_help_fits_a_screen_and_begins_with_examples(cli):
    lines = cli("--help").out.splitlines()
    assert len(lines) <= 60
    assert max(map(len, lines)) <= 100
    assert "SUPPRESS" not in "".join(lines)
    assert lines[0] == "examples:"
    assert lines[1].split()[:3] == ["convertkit", "scene.ply", "scene.sog"]
    assert cli("help").out.splitlines() == lines


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_lists_only_its_own_flags(cli, command):
    text = cli(command, "--help").out
    assert len(text.splitlines()) <= 60
    assert "--spz-version" not in text
    assert "--crop-box" not in text


def test_every_flag_is_under_some_topic(cli):
    registry = installed()
    topics = ["convert", "edits", "view", "place", *registry.formats]
    words = {word.rstrip(",") for topic in topics for word in cli("help", topic).out.split()}
    flags = {f"--{name.replace('_', '-')}" for name in [*registry.options, *registry.operations]}
    assert flags - words == set()


def test_up_is_under_place_and_not_under_a_format(cli):
    assert "--up x|" in cli("help", "place").out
    assert "--up x|" not in cli("help", "gltf").out


def test_a_suffix_is_a_topic(cli):
    assert cli("help", "glb").out == cli("help", "gltf").out


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("veiw scene.ply", "did you mean view?"),
        ("comapre a.ply b.ply", "did you mean compare?"),
        ("a.ply b.ply --crop 0,0,0,1", "did you mean --crop-box or --crop-sphere?"),
        ("a.ply b.ply --roate=0,0,1", "did you mean --rotate?"),
        ("a.ply b.png --image-azimuth 5", "no flag --image-azimuth"),
        ("help splat4", "did you mean splat4d?"),
    ],
)
def test_a_slip_gets_a_suggestion(cli, words, meant):
    result = cli(*words.split())
    assert result.status == 2
    assert meant in result.err
