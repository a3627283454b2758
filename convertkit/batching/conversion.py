"""Carries out one task. It is safe to run again, wherever an earlier attempt was cut short."""

from contextlib import suppress

from convertkit.batching.receipts import Receipt, origin, version_of
from convertkit.batching.tasks import BatchResult, Task
from convertkit.errors import ConvertkitError, OutputError
from convertkit.pipeline.keywords import convert
from convertkit.storage.names import place_of, shown, without_secrets
from convertkit.storage.opening import open_output, open_source

_BUG = "this is a bug in convertkit"


def carry_out(task: Task, threads: int) -> BatchResult:
    try:
        return _convert(task, threads)
    except ConvertkitError as error:
        return task.failed(error)
    except Exception as error:
        return task.failed(f"{type(error).__name__}: {without_secrets(str(error))}; {_BUG}")


def _convert(task: Task, threads: int) -> BatchResult:
    if place_of(task.source) == place_of(task.target):
        raise OutputError(
            "would be replaced by its own output; give another --out", shown(task.source)
        )
    source = open_source(task.source, task.limits)
    version = version_of(source)
    before = Receipt.load(task)
    force = task.keywords["force"] or before.covers_output(task)
    output = open_output(task.target, force=force)
    # The receipt is started before the output. If this process dies just after publishing, the next
    # run then knows that the output is the batch's own, and replaces it without --force.
    claimed = force or not output.sink.exists()
    if claimed:
        Receipt(origin(task)).save(task)
    try:
        keywords = {**task.keywords, "force": force, "threads": threads}
        report = convert(source, task.target, **keywords).as_dict()
    except Exception:
        if claimed:
            with suppress(ConvertkitError):
                before.save(task)
        raise
    Receipt.of(task, source, version, report).save(task)
    return task.succeeded("converted", report)


def clear_leftovers(task: Task) -> None:
    """Remove what a worker that died had staged."""
    with suppress(ConvertkitError), open_output(task.target, force=True):
        pass
