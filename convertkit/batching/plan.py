"""Turns a batch's inputs into tasks. What is wrong for all of them is refused here, once."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from convertkit.batching.discovery import REQUESTS_AT_ONCE, Found, Search, passed_over
from convertkit.batching.naming import Naming, refuse_clashes, without_outputs
from convertkit.batching.receipts import Receipt, digest
from convertkit.batching.tasks import BatchResult, Task
from convertkit.errors import ConvertkitError, OutputError, UsageError
from convertkit.pipeline.edits import Edit, parse_edits
from convertkit.pipeline.goal import Goal
from convertkit.pipeline.presets import preset_for
from convertkit.pipeline.recognition import name_match
from convertkit.pipeline.request import check_sh_degree
from convertkit.pipeline.settings import WhereItApplies
from convertkit.pipeline.values import as_text, checked_options
from convertkit.pipeline.writing import load_writer
from convertkit.plugin import Format
from convertkit.plugin.registry import Registry
from convertkit.storage.names import is_url, place_of, shown
from convertkit.storage.opening import open_output, open_source
from convertkit.storage.wrappers import without_compression_suffix


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    """The largest first, so that none is left to run alone at the end."""
    settled: list[BatchResult]
    """The inputs that are up to date or cannot be read, and the files that were passed over."""

    def refuse_to_overwrite(self, report: str) -> None:
        taken = [each for task in self.tasks for each in (task.source, task.target)]
        results = [result for result in self.settled if result.status != "passed_over"]
        taken += [each for result in results for each in (result.input, result.output) if each]
        if place_of(report) in map(place_of, taken):
            raise UsageError("--report names an input or an output; give it its own file")


def plan(
    inputs: list[str],
    out: str,
    keywords: Mapping[str, Any],
    options: Mapping[str, Any],
    registry: Registry,
) -> Plan:
    """`keywords` and the formats' `options` are those of `convertkit.convert`."""
    naming = Naming.for_target(keywords["target_format"], registry)
    checked_options(options, registry)
    _check_request(keywords, naming.format, registry)
    keywords = {**keywords, **_as_typed(keywords["edits"], options)}
    keywords["target_format"] = naming.format.name
    _check_folder(out)
    source_format = keywords["source_format"] and registry.format(keywords["source_format"])
    search = Search(registry, source_format, naming.format, out, keywords["limits"])
    recipe = _recipe(keywords)

    def task_for(found: Found) -> Task:
        # --from sog also takes a tree that is made of SOG files, which has its own reader.
        own = {"source_format": found.format.name} if source_format and found.format else {}
        return Task(
            found.source.location, out, naming.output_of(found), {**keywords, **own}, recipe
        )

    with ThreadPoolExecutor(REQUESTS_AT_ONCE if any(map(is_url, [out, *inputs])) else 1) as pool:
        entries = [entry for found in pool.map(search.of, inputs) for entry in found]
        scenes = [entry for entry in entries if isinstance(entry, Found)]
        keywords |= _options_of_some_inputs(keywords, scenes, registry)
        pairs = [(found, task_for(found).target) for found in scenes]
        # Overlapping globs and folders may name one file twice.
        unique = {(place_of(found.source.location), target): found for found, target in pairs}
        pairs = without_outputs([(found, target) for (_, target), found in unique.items()])
        refuse_clashes(pairs)
        tasks = [task_for(found) for found in sorted((found for found, _ in pairs), key=_larger)]
        skips = list(pool.map(_skip, tasks))
    taken = {place_of(task.source) for task in tasks}
    reason = "is the output of another input"
    entries += [
        passed_over(each.source, reason)
        for each in scenes
        if place_of(each.source.location) not in taken
    ]
    results = [entry for entry in entries if isinstance(entry, BatchResult)]
    left_out = {each.input: each for each in results if each.status == "passed_over"}
    return Plan(
        [task for task, skip in zip(tasks, skips, strict=True) if not skip],
        [
            *(each for each in results if each.status != "passed_over"),
            # Another of the inputs may have named the file itself.
            *(each for name, each in left_out.items() if place_of(name) not in taken),
            *filter(None, skips),
        ],
    )


def _check_request(keywords: Mapping[str, Any], format: Format, registry: Registry) -> None:
    parse_edits(keywords["edits"], registry)
    Goal.of(keywords["target_psnr"], keywords["target_size"])
    if keywords["preset"] is not None:
        preset_for(keywords["preset"], format, registry)
    check_sh_degree(keywords["sh_degree"])
    if format.extra:
        load_writer(format, format.name)


def _options_of_some_inputs(
    keywords: Mapping[str, Any], scenes: list[Found], registry: Registry
) -> dict[str, WhereItApplies]:
    """An option of an input's format is not refused by the inputs that it does not suit.

    Even files of one format differ: one glTF records its turn, and another needs --gltf-turn.
    """
    if len(scenes) < 2:
        return {}
    readers = [format for format in registry.formats.values() if format.reader]

    def by_name(name: str) -> Format:
        return max(readers, key=lambda each: name_match(each, name))

    names = {without_compression_suffix(each.source.basename) for each in scenes if not each.format}
    known = (each.format for each in scenes if each.format)
    formats = {format.name: format for format in (*known, *map(by_name, names))}.values()
    keys = {format.option_key(option) for format in formats for option in format.options}
    return {key: WhereItApplies(keywords[key]) for key in keys if keywords.get(key) is not None}


def _as_typed(edits: list[Edit], options: Mapping[str, Any]) -> dict[str, Any]:
    """Values as the command line gives them, so that Python and the command share receipts."""

    def typed(value: Any) -> Any:
        return value if value is None or isinstance(value, bool) else as_text(value)

    steps = [edit if isinstance(edit, str) else (edit[0], typed(edit[1])) for edit in edits]
    return {"edits": steps} | {key: typed(value) for key, value in options.items()}


def _check_folder(out: str) -> None:
    output = open_output(out, force=True)
    if not output.is_folder and output.sink.exists():
        raise OutputError("is a file, and --out needs a folder", shown(out))
    with open_output(f"{out.removesuffix('/')}/", force=True):
        pass


def _recipe(keywords: Mapping[str, Any]) -> str:
    shaping = {
        key: value
        for key, value in keywords.items()
        if key not in ("force", "limits") and value is not None
    }
    values = [
        *shaping.values(),
        *(edit[-1] for edit in keywords["edits"] if isinstance(edit, tuple)),
    ]
    files = [value for value in values if isinstance(value, str) and os.path.isfile(value)]  # noqa: PTH113
    return digest([shaping, [open_source(file).version for file in files]])


def _larger(found: Found) -> int:
    try:
        return 0 if found.source.is_folder else -found.source.size
    except ConvertkitError:
        return 0  # Its worker will say why.


def _skip(task: Task) -> BatchResult | None:
    if task.keywords["force"]:
        return None
    receipt = Receipt.load(task)
    return task.succeeded("skipped", receipt.report_for(task)) if receipt.is_current(task) else None
