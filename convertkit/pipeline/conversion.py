"""One conversion from start to finish. Everything that can be refused early is."""

import time
from contextlib import ExitStack
from dataclasses import replace

from convertkit.model import Model
from convertkit.model.tally import summarize
from convertkit.pipeline.bridges import bridge, with_motion
from convertkit.pipeline.delivery import Staged, stage
from convertkit.pipeline.destination import Destination, choose_destinations, wanted_kinds
from convertkit.pipeline.edits import apply_steps, limit_sh
from convertkit.pipeline.inputs import Inputs
from convertkit.pipeline.placing import at_given_place
from convertkit.pipeline.request import Request
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.values import flag
from convertkit.pipeline.writing import load_writer, refuse_losses
from convertkit.plugin.guard import naming
from convertkit.report import Report
from convertkit.storage.output import commit_together
from convertkit.storage.watching import watching


def run(request: Request, inputs: Inputs, scope: Scope) -> Report:
    started, report = time.perf_counter(), scope.report

    # Detect the format of each output.
    destinations = choose_destinations(request, inputs.frame, scope)
    wanted = wanted_kinds(destinations)
    # The main output's preset holds for reading and editing too.
    all_holds = [holds for each in destinations for holds in each.scope.output_holds]
    scope = destinations[0].scope.for_outputs(*all_holds)
    with ExitStack() as hidden_folders:
        for each in destinations:
            hidden_folders.enter_context(each.output)
            load_writer(each.format, each.output.name)
        inputs.precheck(request.steps, scope)

        # Detect the format of each input, read it, and apply its own edits.
        model, report.input = inputs.read(wanted, scope)
        refuse_if_replaced = watching(inputs.sources)

        # Apply the edits that are for all the inputs.
        model = apply_steps(model, request.steps, wanted, scope)
        # Of pictures, only plans and panoramas have a place.
        if scope.settings.has("lens") or not all(each.format.is_picture for each in destinations):
            model = at_given_place(model, scope.space_context())
        if request.sh_degree is not None:
            model = limit_sh(model, request.sh_degree, report)

        # Bridge, write and verify.
        for each in destinations:
            _deliver(model, each, request)

        # Commit.
        refuse_if_replaced()
        scope.settings.refuse_unused()
        commit_together([each.output for each in destinations])

    for key in scope.settings.not_applied:
        report.add("info", "options", f"{flag(key)} does not apply, and had no effect")
    report.input |= inputs.size_facts()  # Frames load as they are written, so this is known last.
    report.seconds = time.perf_counter() - started
    report.also = [
        replace(each.scope.report, input=report.input, seconds=report.seconds)
        for each in destinations[1:]
    ]
    return report


def _deliver(model: Model, destination: Destination, request: Request) -> None:
    """Leave one output complete and checked in its hidden folder."""
    output, format, report = destination.output, destination.format, destination.scope.report
    model = with_motion(model, destination.kinds, destination.scope)
    will_verify = request.verify and bool(format.reader)
    if request.verify and not will_verify:
        report.add("warning", "verify", f"{format.name} cannot be read back to verify")

    def write(model: Model, scope: Scope) -> Staged:
        with naming(output.name):
            model = bridge(model, destination.kinds, scope, pictured=format.is_picture)
        model = destination.prepared(model, scope)
        # A search must see its trials through, so their losses are judged only at the end.
        stop_early = request.strict and not destination.goal
        return stage(model, destination, scope, strict=stop_early, will_verify=will_verify)

    if destination.goal:
        from convertkit.pipeline.budget.search import meet_goal

        staged = meet_goal(model, request, destination, write)
    else:
        staged = write(model, destination.scope)
    report.output = staged.facts
    if will_verify:
        report.errors = summarize(staged.errors())
    if request.strict:
        refuse_losses(report, output.name)
