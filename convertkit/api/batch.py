"""`convertkit.batch`: many conversions with one set of options."""

import os
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from itertools import chain
from typing import Any, TypeAlias

from convertkit.batching import processes
from convertkit.batching.cluster import run_on_cluster
from convertkit.batching.plan import plan
from convertkit.batching.report_file import report_file
from convertkit.batching.summary import BatchReport
from convertkit.batching.tasks import BatchResult, Task
from convertkit.errors import UsageError
from convertkit.limits import Limits
from convertkit.pipeline.edits import Edit, listed_edits
from convertkit.plugin.registry import installed
from convertkit.runtime.parallel import thread_count, using_threads
from convertkit.runtime.progress import Progress, task, watched_by

PathOrUrl: TypeAlias = str | os.PathLike[str]


def batch(
    inputs: PathOrUrl | Iterable[PathOrUrl],
    out: PathOrUrl,
    target_format: str,
    *,
    source_format: str | None = None,
    preset: str | None = None,
    edits: Edit | Iterable[Edit] = (),
    sh_degree: int | None = None,
    frame: int | None = None,
    target_psnr: float | None = None,
    target_size: int | str | None = None,
    verify: bool = False,
    strict: bool = False,
    force: bool = False,
    limits: Limits | None = None,
    scheduler: str | None = None,
    report: PathOrUrl | None = None,
    on_result: Callable[[BatchResult], object] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> BatchReport:
    """Convert every scene in `inputs` (files, folders or globs) into the folder `out`.

    `target_format` is a format's name or suffix, and the keywords that `convert` has mean the
    same here. The work is done in other processes, or on the Dask cluster whose `scheduler` address
    is given. What an earlier batch made is skipped if it is up to date.

    A mistake in the request raises. A file that fails does not: it is in the result's `failed`.
    As each file ends, `on_result` is called, and a line of JSON is added to the file `report`.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    locations = [os.fspath(each) for each in given]
    if scheduler == "":
        raise UsageError("--scheduler is empty; give the address of a Dask scheduler")
    if "" in (out, report):
        raise UsageError("the name of the output folder or of the report is empty")
    keywords = {
        "source_format": source_format,
        "target_format": target_format,
        "preset": preset,
        "edits": list(listed_edits(edits, installed())),
        "sh_degree": sh_degree,
        "frame": frame,
        "target_psnr": target_psnr,
        "target_size": target_size,
        "verify": verify,
        "strict": strict,
        "force": force,
        "limits": limits or Limits(),
    }
    started, outcome = time.perf_counter(), BatchReport()
    with ExitStack() as stack:
        stack.enter_context(using_threads(threads))
        stack.enter_context(watched_by(progress))
        work = plan(locations, os.fspath(out), keywords, options, installed())
        listeners: list[Callable[[BatchResult], object]] = [outcome.results.append]
        if report is not None:
            work.refuse_to_overwrite(os.fspath(report))
            listeners.append(stack.enter_context(report_file(os.fspath(report), force=force)))
        if on_result:
            listeners.append(on_result)
        results = stack.enter_context(closing(_results(work.tasks, scheduler, threads)))
        for result in chain(work.settled, results):
            for listener in listeners:
                listener(result)
    outcome.seconds = time.perf_counter() - started
    return outcome


def _results(
    tasks: list[Task], scheduler: str | None, threads: int | None
) -> Generator[BatchResult, None, None]:
    if not tasks:
        return
    if scheduler:
        results = run_on_cluster(tasks, scheduler, threads or 1)
    else:
        results = processes.run_here(tasks, thread_count())
    label = f"converting {len(tasks):,} input{'s' * (len(tasks) > 1)}"
    with closing(results), task(label, len(tasks)) as advance:
        for result in results:
            yield result
            advance(1)
