import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import convertkit
from convertkit.cli.app import COMMANDS
from convertkit.plugin import Operation
from tests.support.clouds import assert_identical, random_cloud, with_value
from tests.support.plugins import install, offering


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    convertkit.write(random_cloud(), "in.ply")
    return tmp_path


def test_the_summary_gives_sizes_time_and_losses(cli):
    result = cli("in.ply", "out.splat")
    assert result.status == 0
    assert "in.ply -> out.splat: 300 splats, SH 0" in result.out
    assert "75.9 kB -> 9.6 kB (7.9× smaller) in " in result.out
    assert "dropped: SH bands 1 to 3" in result.out
    assert "\r" not in result.err


def test_json_and_the_report_file_agree(cli, folder):
    result = cli("convert", "--json", "in.ply", "--report", "r.json", "out.splat", "--verify")
    report = json.loads(result.out)
    assert report == json.loads((folder / "r.json").read_text())
    assert (report["output"]["bytes"], report["notes"][0]["subject"]) == (9600, "sh")
    assert 0.0015 < report["errors"]["color"]["worst"] < 0.002


def test_json_has_no_nan_whatever_the_scene(cli):
    convertkit.write(with_value(random_cloud(), "positions", 0, np.nan), "nan.ply")
    for words in (["nan.ply", "out.ply", "--verify"], ["info", "nan.ply", "--stats"]):
        json.loads(cli(*words, "--json").out, parse_constant=pytest.fail)


def test_quiet_still_tells_of_losses(cli):
    result = cli("in.ply", "out.splat", "--quiet")
    assert result.out == ""
    assert result.err.startswith("dropped: SH")


def test_strict_writes_nothing_unless_the_loss_was_asked_for(cli, folder):
    result = cli("in.ply", "out.splat", "--strict")
    assert (result.status, "SH bands 1 to 3" in result.err) == (1, True)
    assert [path.name for path in folder.iterdir()] == ["in.ply"]
    assert cli("in.ply", "out.splat", "--strict", "--sh-degree", "0").status == 0


def test_nothing_is_replaced_without_force(cli, folder):
    (folder / "b.ply").write_text("precious")
    (folder / "c.ply").write_text("precious")
    assert cli("in.ply", "b.ply").status == 1
    assert cli("in.ply", "b.ply", "c.ply", "--force").status == 2
    assert cli("in.ply", "out.ply", "--report", "c.ply").status == 1
    assert cli("in.ply", "out.ply", "--report", "in.ply", "--force").status == 2
    assert {(folder / name).read_text() for name in ("b.ply", "c.ply")} == {"precious"}
    assert not (folder / "out.ply").exists()
    assert cli("in.ply", "b.ply", "--force").status == 0


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "give an input and an output"),
        ("in.ply out.xyz", 2, "add --to"),
        ("in.ply out.ksplat", 2, "can be read, but not written"),
        ("in.ply out.ply --to plyy", 2, "no format is called 'plyy'"),
        ("in.ply out.ply --for sparc", 2, "did you mean 'spark'"),
        ("in.ply out.ply --sh-degree 5", 2, "0 to 4"),
        ("in.ply out.ply --threads 0", 2, "at least 1"),
        ("in.ply out.ply --limit splat=1", 2, "NAME=N"),
        ("in.ply out.ply --forc", 2, "did you mean --force?"),
        ("in.ply out.spz --spz-version 9", 2, "choose from"),
        ("gone.ply out.ply", 1, "gone.ply: cannot be read"),
        ("junk.bin out.ply", 1, "junk.bin: not a splat"),
        ("in.ply out.ply --limit splats=10", 1, "in.ply: 300 splats"),
        ("in.ply in.ply/out.ply", 1, "in.ply/out.ply: cannot be written"),
    ],
)
def test_a_mistake_gets_one_line(words, status, message, cli, folder):
    (folder / "junk.bin").write_text("hello")
    result = cli(*words.split())
    assert (result.status, result.out) == (status, "")
    assert message in result.err
    assert result.err.count("\n") == 1


def test_content_decides_before_the_name(cli, folder):
    cli("in.ply", "small.spz")
    (folder / "small.spz").rename("small.ply")
    facts = json.loads(cli("info", "small.ply", "--json").out)
    assert (facts["format"], facts["kind"], facts["count"]) == ("spz", "cloud", 300)


def test_a_files_text_cannot_steer_the_terminal(cli):
    convertkit.write(random_cloud(comments=["\x1b[2Jhello"]), "odd.ply")
    assert "\\x1b[2Jhello" in cli("info", "odd.ply").out


def test_the_api_takes_bytes_and_streams(folder):
    data = (folder / "in.ply").read_bytes()
    report = convertkit.convert(io.BytesIO(data), stream := io.BytesIO(), target_format="ply")
    assert (stream.getvalue(), report.ratio) == (data, 1)
    assert_identical(convertkit.read(data), random_cloud())
    with pytest.raises(convertkit.UsageError, match="did you mean 'spz_version'"):
        convertkit.convert(data, "out.spz", spz_verison=2)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, cli):
    result = cli(command, "--help")
    assert (result.status, result.out.startswith("usage: convertkit")) == (0, True)


@pytest.mark.parametrize("word", ["--help", "formats"])
def test_listings_import_nothing_heavy(word):
    code = f"import sys, convertkit.cli as c; c.main([{word!r}]); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-Xutf8", "-c", code], encoding="utf-8")
    modules = printed.split("\n")[-2]
    assert not {"numpy", "numba", "PIL", "zstandard", "tqdm"} & set(modules.split())
    assert "convertkit_plugins.sog" in modules


def test_a_plain_conversion_imports_only_what_it_needs():
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from convertkit.cli import run; run()"
    )
    command = [sys.executable, "-c", code, "in.ply", "out.spz", "-qf"]
    for _ in range(2):  # The first run may have to compile.
        modules = set(subprocess.check_output(command, text=True).split())
    assert "convertkit_plugins.spz.writer" in modules
    slow = {"email", "hashlib", "logging", "threadpoolctl", "numpy.ma", "numpy.random", "PIL"}
    assert not modules & {*slow, "convertkit.model.cameras", "convertkit.model.temporal.data"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar():
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [sys.executable, "-m", "convertkit", "in.ply", "out.ply"]
    subprocess.run(command, stderr=theirs, stdout=subprocess.DEVNULL, check=True)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"\rwriting PLY:   0% |" in shown


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
@pytest.mark.parametrize(
    ("words", "expected"),
    [("in.ply out.sog --sog-q", "--sog-quality"), ("inf", "info"), ("info --sta", "--stats")],
)
def test_bash_completion(words, expected, cli):
    script = cli("completion", "bash").out
    script += f"""
        COMP_WORDS=(convertkit {words}); COMP_CWORD={len(words.split())}
        $(complete -p convertkit | sed 's/.*-F //; s/ .*//'); echo "${{COMPREPLY[@]}}"
    """
    result = subprocess.run(["bash"], input=script, text=True, capture_output=True)
    assert result.stdout.split() == [expected]


def test_standard_input_and_output(tmp_path):
    convertkit.write(random_cloud(), tmp_path / "a.ply")
    convertkit.convert(tmp_path / "a.ply", tmp_path / "a.splat")
    command = [sys.executable, "-m", "convertkit", "-", "-", "--to", "splat"]
    result = subprocess.run(command, input=(tmp_path / "a.ply").read_bytes(), capture_output=True)
    assert result.stdout == (tmp_path / "a.splat").read_bytes()
    assert b"dropped: SH" in result.stderr


def test_an_option_about_the_input_is_not_applied_to_the_output(tmp_path):
    cloud = random_cloud()
    activated = cloud.replace(log_scales=cloud.scales, opacity_logits=cloud.alphas)
    convertkit.write(activated, tmp_path / "a.ply")
    report = convertkit.convert(
        tmp_path / "a.ply", tmp_path / "b.ply", ply_activated=True, verify=True
    )
    assert report.errors["scale"].worst == 0


@pytest.mark.parametrize("words", [["a.ply", "--report="], ["a.ply", "--also="], [""]])
def test_an_empty_path_is_refused(words, cli):
    result = cli("in.ply", *words)
    assert result.status == 2
    assert "the path is empty" in result.err


def ball_at(name, position):
    convertkit.write(random_cloud(1).replace(positions=[position]), name)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a --rotate 0,0,90 b --translate 5,0,0 out", [[0, 1, 0], [5, 0, 2]]),
        ("a b out --translate 5,0,0", [[6, 0, 0], [5, 0, 2]]),
        ("--translate 5,0,0 a b out", [[6, 0, 0], [5, 0, 2]]),
        ("a --scale=2 -qf --to ply b out --mirror x", [[-2, 0, 0], [0, 0, 2]]),
        ("a b --translate -1,0,0 --scale 3 out --translate 0,1,0", [[1, 1, 0], [-3, 1, 6]]),
    ],
)
def test_an_edit_applies_to_the_input_that_it_follows(cli, line, expected):
    ball_at("a.ply", (1, 0, 0))
    ball_at("b.ply", (0, 0, 2))
    words = [f"{word}.ply" if word in ("a", "b", "out") else word for word in line.split()]
    assert cli(*words, "--merge").status == 0
    np.testing.assert_allclose(convertkit.read("out.ply").positions, expected, atol=1e-6)


def test_the_edits_of_one_input_keep_their_order_wherever_they_stand(cli):
    ball_at("a.ply", (1, 0, 0))
    cli("--scale", "2", "a.ply", "--translate", "1,0,0", "out.ply", "--scale", "10")
    assert convertkit.read("out.ply").positions.tolist() == [[30, 0, 0]]


def test_an_edit_before_the_inputs_is_ambiguous_beside_edits_of_one_input(cli):
    result = cli("--scale", "2", "in.ply", "--recenter", "in.ply", "out.ply", "--merge")
    assert (result.status, "before the first input" in result.err) == (2, True)


@pytest.mark.parametrize("number", ["5e-1", "+0.5", "0.5E0", ".5"])
def test_a_number_is_a_number_however_it_is_spelt(cli, folder, number):
    cli("in.ply", "plain.ply", "--remove-floaters", "0.5")
    assert cli("in.ply", "--remove-floaters", number, "out.ply").status == 0
    assert (folder / "out.ply").read_bytes() == (folder / "plain.ply").read_bytes()


@pytest.mark.parametrize(
    ("words", "status", "kind", "file"),
    [
        (["gone.ply", "out.ply"], 1, "InputError", "gone.ply"),
        (["in.ply", "out.splat", "--strict"], 1, "LossError", "out.splat"),
        (["in.ply", "out.ply", "--spz-version", "2"], 2, "UsageError", None),
    ],
)
def test_a_failure_is_json_too(cli, folder, words, status, kind, file):
    result = cli(*words, "--json", "--report", "e.json")
    error = json.loads(result.out)["error"]
    assert (result.status, error["type"], error["file"]) == (status, kind, file)
    assert error["message"] in result.err
    assert json.loads((folder / "e.json").read_text()) == {"error": error}


@pytest.mark.parametrize("command", ["info", "check", "compare in.ply"])
def test_other_commands_fail_in_json_too(cli, command):
    result = cli(*command.split(), "gone.ply", "--json")
    assert json.loads(result.out)["error"]["file"] == "gone.ply"


def test_a_suffix_names_a_format(cli, folder):
    assert cli("in.ply", "scene.bin", "--to", "glb").status == 0
    assert (folder / "scene.bin").read_bytes()[:4] == b"glTF"
    assert cli("scene.bin", "back.ply", "--from", ".GLB").status == 0
    # The writer goes by the name, and would make a PNG of this.
    assert "ends in .jpg" in cli("in.ply", "picture", "--to", "jpg").err


@pytest.mark.parametrize(
    "line",
    [
        "info in.ply URL",
        "in.ply a.ply --to URL",
        "in.ply a.ply --rotate URL",
        "in.ply a.png --fov URL",
    ],
)
def test_a_usage_error_echoes_no_secret(cli, line):
    url = "https://ann:hunter2@example.invalid/a.ply?token=hunter2"
    result = cli(*line.replace("URL", url).split(), "--json")
    assert (result.status, "example.invalid/a.ply" in result.err) == (2, True)
    assert "hunter2" not in result.err + result.out


def test_an_edit_that_names_another_input_sees_it_after_its_own_edits(cli, monkeypatch):
    def move_onto(cloud, path, context):
        return cloud.replace(positions=context.read_input(path).positions)

    onto = Operation(name="onto", summary="", parse=str, apply=move_onto)
    install(monkeypatch, "onto", offering(operations=[onto]))
    ball_at("a.ply", (1, 0, 0))
    ball_at("b.ply", (0, 0, 2))
    moved, follower = ["a.ply", "--scale", "3"], ["b.ply", "--onto", "./a.ply"]
    assert cli(*moved, *follower, "out.ply", "--merge").status == 0
    assert convertkit.read("out.ply").positions.tolist() == [[3, 0, 0]] * 2
    assert "name it first" in cli(*follower, *moved, "other.ply", "--merge").err


@pytest.mark.parametrize(
    ("ups", "edit", "expected", "up"),
    [
        ("z z", "--rotate 90,0,0", [0, -2, 0], "z"),
        ("z z", "--mirror z", [0, 0, -2], "z"),
        ("y z", "--axes rfu:rdf", [0, -2, 0], "y"),
    ],
)
def test_a_merge_does_not_undo_the_turn_of_one_input(cli, ups, edit, expected, up):
    for name, own in zip("ab", ups.split(), strict=True):
        ball_at(f"plain-{name}.ply", (0, 0, 2))
        convertkit.convert(f"plain-{name}.ply", f"{name}.ply", up=own)
    assert cli("a.ply", "b.ply", *edit.split(), "out.ply", "--merge").status == 0
    merged = convertkit.read("out.ply")
    np.testing.assert_allclose(merged.positions, [[0, 0, 2], expected], atol=1e-6)
    assert merged.space.up == up


def test_a_merge_says_when_it_turns_an_input(cli):
    for up in "yz":
        convertkit.convert("in.ply", f"{up}.ply", up=up)
    assert "input 2 is turned from y up to z up" in cli("z.ply", "y.ply", "out.ply", "--merge").out


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("in.ply --up z in.ply --up=y out.ply --merge", 2),
        ("in.ply out.ply --pivot 1,0,0 --rotate 0,90,0 --pivot 0,0,0 --scale 2", 2),
        ("in.ply --up z --scale 2 in.ply --up z --scale 3 out.ply --merge", 0),
        ("in.ply out.ply --up z --up y", 0),
    ],
)
def test_a_flag_cannot_have_a_value_for_each_input_or_edit(cli, line, status):
    result = cli(*line.split())
    assert (result.status, "given twice" in result.err) == (status, status == 2)


def test_the_report_of_a_failure_does_not_stop_the_next_try(cli, folder):
    assert cli("in.ply", "out.splat", "--strict", "--report", "r.json").status == 1
    assert cli("in.ply", "out.splat", "--report", "r.json").status == 0
    assert "already exists" in cli("in.ply", "other.splat", "--report", "r.json").err
    assert json.loads((folder / "r.json").read_text())["output"]["name"] == "out.splat"
