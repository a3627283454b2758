"""Every option, given to every command and function, changes the result or is refused."""

import io
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

import convertkit
from convertkit.api.viewing import Viewing
from convertkit.batching import processes
from convertkit.batching.conversion import carry_out
from convertkit.cli import main
from convertkit.pipeline.settings import Settings
from convertkit.pipeline.values import flag
from convertkit.plugin.registry import installed
from tests.conformance.option_jobs import JOBS, furnish
from tests.storage.folders import contents

VALUES = {key: value for options in JOBS.values() for key, value in options.items()}


class Refused(str):
    """The message of a usage error."""


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    for extra in ("pycolmap", "cv2", "av", "pyproj", "pxr", "skimage"):
        pytest.importorskip(extra)
    furnish(folder := tmp_path_factory.mktemp("inputs"))
    return folder


@pytest.fixture(autouse=True)
def _among_the_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    monkeypatch.setattr(processes, "run_here", lambda tasks, _: (carry_out(t, 1) for t in tasks))
    monkeypatch.setattr(Viewing, "wait", lambda viewing: print(served(viewing)))


def served(viewing):
    return {name: bytes(file.buffer()) for name, file in viewing._site.files.items()}


def command(line):
    def call(**options):
        words = shlex.split(line)
        for key, value in options.items():
            switch = flag(key if value else f"no_{key}")
            words.append(switch if isinstance(value, bool) else f"{flag(key)}={value}")
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            if main(words):
                raise convertkit.UsageError(err.getvalue())
        return [each for each in out.getvalue().splitlines() if not each.startswith("http://")]

    return call


def viewed(**options):
    with convertkit.view("scene.ply", **options) as viewing:
        return served(viewing)


def batched(**options):
    [result] = convertkit.batch("scene.ply", "out", "ply", **options).results
    if result.error:
        raise convertkit.UsageError(result.error)


def as_file(model):
    convertkit.write(model, "out/model.ply")
    return [poses.name for lead in model.space.seen_from.leads for poses in lead.captures()]


def compared(**options):
    return convertkit.compare("dot.ply", "other-dot.ply", **options).psnr


CALLS = {
    "convert()": lambda **o: convertkit.convert("scene.ply", "out/a.ply", **o).notes,
    "write()": lambda **o: convertkit.write(convertkit.read("scene.ply"), "out/a.ply", **o).notes,
    "read()": lambda **o: as_file(convertkit.read("scene.ply", **o)),
    "edit()": lambda **o: as_file(convertkit.edit("scene.ply", ("rotate", (0, 9, 0)), **o)),
    "render()": lambda **o: convertkit.render("scene.ply", size=(16, 16), **o).tolist(),
    "info()": lambda **o: convertkit.info("scene.ply", **o),
    "check()": lambda **o: convertkit.check("scene.ply", **o),
    "compare()": compared,
    "view()": viewed,
    "batch()": batched,
    "convert": command("scene.ply out/a.ply -q"),
    "info": command("info scene.ply --stats"),
    "check": command("check scene.ply"),
    "compare": command("compare dot.ply other-dot.ply --json"),
    "view": command("view scene.ply --no-open"),
    "batch": command("batch scene.ply --to ply --out out -q"),
}


def outcome(call, **options):
    """What a call returns and writes."""
    shutil.rmtree("out", ignore_errors=True)
    try:
        result = call(**options)
    except convertkit.ConvertkitError as error:
        return Refused(error)
    files = contents(Path("out")) if Path("out").exists() else {}
    return result, {name: data for name, data in files.items() if not name.startswith(".")}


def test_every_option_has_a_job():
    assert VALUES.keys() | {"device"} == installed().options.keys()


@pytest.mark.parametrize("job", JOBS)
def test_each_option_changes_the_output_of_its_job(job):
    call = command(job if job.startswith("info") else f"{job} -q --threads 1")
    plain = outcome(call)
    outcomes = {key: outcome(call, **{key: value}) for key, value in JOBS[job].items()}
    assert {key: each for key, each in outcomes.items() if isinstance(each, Refused)} == {}
    assert [key for key, each in outcomes.items() if each == plain] == []


@pytest.mark.parametrize("name", CALLS)
def test_every_option_changes_the_result_or_is_refused(name, monkeypatch):
    call, looked_up, use, has = CALLS[name], set(), Settings.use, Settings.has
    with monkeypatch.context() as spying:
        spying.setattr(Settings, "use", lambda s, key, d: looked_up.add(key) or use(s, key, d))
        spying.setattr(Settings, "has", lambda s, key: looked_up.add(key) or has(s, key))
        plain = outcome(call)
    assert not isinstance(plain, Refused)
    assert outcome(call) == plain

    ignored = [
        key for key in looked_up & VALUES.keys() if outcome(call, **{key: VALUES[key]}) == plain
    ]
    assert ignored == []

    # One call serves for all the options that the plain call did not look up.
    others = {key: VALUES[key] for key in VALUES.keys() - looked_up}
    refusal = outcome(call, **others)
    assert isinstance(refusal, Refused)
    assert [key for key in others if f"{flag(key)} " not in refusal] == []


def test_a_gpu_is_refused_where_nothing_would_use_it():
    assert "--device would have no effect" in outcome(CALLS["convert"], device="gpu")
    assert outcome(CALLS["convert"], device="cpu") == outcome(CALLS["convert"])
