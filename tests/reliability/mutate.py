"""Reads damaged files of every format. Each must give a valid result or one of our own errors.

python -m tests.reliability.mutate --count 10000 --keep findings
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
from pathlib import Path
from random import Random

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its buffers would count against the bound.

import convertkit
from tests.reliability.mutations import mutate_files
from tests.reliability.specimens import SPECIMENS
from tests.reliability.trials import Bounds, is_refusal, run_trials

_TARGETS = {
    "cloud": ["a.ply", "a.compressed.ply", "a.spz", "a.splat", "a.glb", "a.sog"],
    "sequence": ["a.splat4d", "f%d.ply"],
    "cameras": ["transforms.json", "cameras.json", "colmap/"],
}
_WRITE_ONE_IN = 10


def damaged(specimens, random):
    specimen = random.choice(specimens)
    files = specimen.files
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        files = mutate_files(files, random)
    return replace(specimen, files=files)


def _read(path, format):
    model = convertkit.read(path, format, report=(report := convertkit.Report()), threads=1)
    for _frame in model if model.kind == "sequence" else ():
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


def _trial(format, specimens, scratch, number):
    random = Random(f"{format} {number}")
    shutil.rmtree(scratch, ignore_errors=True)
    path = damaged(specimens, random).save(scratch)
    named = format if format == "point-ply" or random.random() < 0.5 else None
    model = _unless_refused(_read, path, named)
    _unless_refused(_info, path, named)
    _unless_refused(convertkit.check, path, named)
    if model is not None and random.randrange(_WRITE_ONE_IN) == 0:
        _unless_refused(_write, model, random.choice(_TARGETS[model.kind]), scratch)
    return model is not None


def _warm_up(format, specimens, scratch, warm):
    """Prove that the specimens are sound, and load all code before any clock runs."""
    for index, specimen in enumerate(specimens):
        path = specimen.save(scratch / f"{format}-{index}")
        model = _read(path, format)
        convertkit.check(path, format)
        for name in _TARGETS[model.kind]:
            if (key := (name, model.describe().get("sh_degree", 0) > 0)) not in warm:
                _unless_refused(_write, model, name, scratch)
                warm.add(key)


def _run(format, specimens, numbers, scratch, keep):
    """Print a line for the format and one for each kind of failure, and count the failures."""
    trial = partial(_trial, format, specimens, scratch / "trial")
    outcomes, causes = [], Counter()
    for outcome in run_trials(trial, numbers, Bounds()):
        outcomes.append(outcome)
        if outcome.verdict == "failed":
            causes[outcome.cause] += 1
            if causes[outcome.cause] == 1:
                print(f"  {format} {outcome.number}: {outcome.cause} {outcome.detail}", flush=True)
                if keep:
                    specimen = damaged(specimens, Random(f"{format} {outcome.number}"))
                    print(f"    {specimen.save(keep / f'{format}-{outcome.number}')}", flush=True)
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    counts = ", ".join(f"{verdicts[each]} {each}" for each in ("valid", "refused", "failed"))
    seconds = max(outcome.cpu_seconds for outcome in outcomes)
    megabytes = max(outcome.resident_bytes for outcome in outcomes) / 1e6
    print(f"{format}: {counts}; at most {seconds:.2f} s and {megabytes:.0f} MB", flush=True)
    return verdicts["failed"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=", ".join(SPECIMENS))
    parser.add_argument("--count", type=int, default=10_000, help="files of each format")
    parser.add_argument("--first", type=int, default=0, help="the number, and seed, of the first")
    parser.add_argument("--keep", type=Path, help="a folder for a file of each kind of failure")
    arguments = parser.parse_args()
    numbers, failures, warm = range(arguments.first, arguments.first + arguments.count), 0, set()
    with tempfile.TemporaryDirectory() as folder:
        for format in arguments.formats or SPECIMENS:
            specimens = SPECIMENS[format]()
            _warm_up(format, specimens, Path(folder), warm)
            failures += _run(format, specimens, numbers, Path(folder), arguments.keep)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
