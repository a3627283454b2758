"""Reads damaged files of every format. Each must give a valid result or one of our own errors.

python -m tests.reliability.mutate --count 10000 --keep findings

Every file is read. With `--full-one-in 1`, the default, each is also saved to disk, inspected and
checked, and one in ten is converted. A larger number leaves those steps out for most files.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its buffers would count against the bound.

import convertkit
from convertkit.plugin.registry import installed
from tests.reliability.memory_folder import InMemory
from tests.reliability.mutations import mutate_files
from tests.reliability.specimens import SPECIMENS
from tests.reliability.trials import Bounds, is_refusal, run_trials

_TARGETS = {
    "cloud": ["a.ply", "a.compressed.ply", "a.spz", "a.splat", "a.glb", "a.sog"],
    "sequence": ["a.splat4d", "f%d.ply"],
    "cameras": ["transforms.json", "cameras.json", "colmap/"],
    "temporal": ["a.splat4d"],
}
_WRITE_ONE_IN = 10
_MOST_FRAMES = 1000


def damaged(specimens, random):
    specimen = random.choice(specimens)
    files = specimen.files
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        files = mutate_files(files, random)
    return replace(specimen, files=files)


def _read(path, format):
    model = convertkit.read(path, format, report=(report := convertkit.Report()), threads=1)
    # A mutation can list the frames 10,000 times over, which is valid but takes that much longer.
    for _frame in islice(model, _MOST_FRAMES) if model.kind == "sequence" else ():
        pass
    json.dumps([model.describe(), report.as_dict()], allow_nan=False)
    return model


def _info(path, format):
    json.dumps(convertkit.info(path, format), allow_nan=False)


def _write(model, name, folder):
    format = "colmap" if name == "colmap/" else None
    report = convertkit.write(model, f"{folder}/out/{name}", format, threads=1, force=True)
    json.dumps(report.as_dict(), allow_nan=False)


def _unless_refused(step, *arguments):
    try:
        return step(*arguments)
    except Exception as error:
        if not is_refusal(error):
            raise
        return None


def _trial(format, specimens, scratch, full_one_in, number):
    random = Random(f"{format} {number}")
    specimen = damaged(specimens, random)
    is_full = number % full_one_in == 0
    detect = format != "point-ply" and random.random() < (0.5 if is_full else 0.1)
    named = None if detect else _registered(format)
    if not is_full:
        source = InMemory(specimen.files, specimen.entry)
        return _unless_refused(_read, source, named) is not None
    shutil.rmtree(scratch, ignore_errors=True)
    path = specimen.save(scratch)
    model = _unless_refused(_read, path, named)
    _unless_refused(_info, path, named)
    _unless_refused(convertkit.check, path, named)
    if model is not None and random.randrange(_WRITE_ONE_IN) == 0:
        _unless_refused(_write, model, random.choice(_TARGETS[model.kind]), scratch)
    return model is not None


def _registered(name):
    """The format that a group of specimens is named after, if there is one."""
    return name if name == "frames" or name in installed().formats else None


def _warm_up(format, specimens, scratch, warm):
    """Prove that the specimens are sound, and load all code before any clock runs."""
    for index, specimen in enumerate(specimens):
        path = specimen.save(scratch / f"{format}-{index}")
        model = _read(path, _registered(format))
        convertkit.check(path, _registered(format))
        for name in _TARGETS[model.kind]:
            if (key := (name, model.describe().get("sh_degree", 0) > 0)) not in warm:
                _unless_refused(_write, model, name, scratch)
                warm.add(key)


def _run(format, specimens, scratch, arguments):
    """Print a line for the format and one for each kind of failure, and count the verdicts."""
    trial = partial(_trial, format, specimens, scratch / "trial", arguments.full_one_in)
    numbers = range(arguments.first, arguments.first + arguments.count)
    outcomes, causes = [], Counter()
    for outcome in run_trials(trial, numbers, Bounds()):
        outcomes.append(outcome)
        if outcome.verdict == "failed":
            causes[outcome.cause] += 1
            if causes[outcome.cause] == 1:
                print(f"  {format} {outcome.number}: {outcome.cause} {outcome.detail}", flush=True)
                if keep := arguments.keep:
                    specimen = damaged(specimens, Random(f"{format} {outcome.number}"))
                    print(f"    {specimen.save(keep / f'{format}-{outcome.number}')}", flush=True)
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    counts = ", ".join(f"{verdicts[each]} {each}" for each in ("valid", "refused", "failed"))
    seconds = max(outcome.cpu_seconds for outcome in outcomes)
    megabytes = max(outcome.resident_bytes for outcome in outcomes) / 1e6
    mean = 1000 * sum(outcome.cpu_seconds for outcome in outcomes) / len(outcomes)
    print(
        f"{format}: {counts}; {mean:.2f} ms each, at most {seconds:.2f} s and {megabytes:.0f} MB",
        flush=True,
    )
    return verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=", ".join(SPECIMENS))
    parser.add_argument("--count", type=int, default=10_000, help="files of each format")
    parser.add_argument("--first", type=int, default=0, help="the number, and seed, of the first")
    parser.add_argument("--keep", type=Path, help="a folder for a file of each kind of failure")
    parser.add_argument("--full-one-in", type=int, default=1, metavar="N")
    arguments = parser.parse_args()
    verdicts, warm = Counter(), set()
    with tempfile.TemporaryDirectory() as folder:
        for format in arguments.formats or SPECIMENS:
            specimens = SPECIMENS[format]()
            _warm_up(format, specimens, Path(folder), warm)
            verdicts += _run(format, specimens, Path(folder), arguments)
    print(f"{verdicts.total():,} files in all; failures: {verdicts['failed']}")
    return 1 if verdicts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
