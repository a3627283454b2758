"""The text of `--help`, and of `convertkit help TOPIC`."""

import argparse
import textwrap
from collections.abc import Iterable
from importlib import import_module

from convertkit.cli.arguments import edit_flag, option_flag, option_help
from convertkit.cli.parser import COMMANDS, Parser, add_command, suggestion
from convertkit.errors import UsageError
from convertkit.plugin import Format, Option
from convertkit.plugin.placement import SPACE_OPTIONS
from convertkit.plugin.registry import Registry
from convertkit.plugin.seen_from import SEEN_FROM
from convertkit.rendering.options import CAMERA_PATH, LENS, VIEW

_WIDTH, _FLAG_WIDTH = 96, 26
_EXAMPLES = """\
examples:
  convertkit scene.ply scene.sog                         convert; the names tell the formats
  convertkit scene.ply small.sog --target-size 5MB       the best picture that fits
  convertkit scan.ply clean.spz --remove-floaters --level-ground
  convertkit a.ply --rotate 0,90,0 b.ply both.ply --merge
  convertkit scene.ply scene.html --also cover.png       a web page and a picture
  convertkit scene.ply globe/ --for cesium --place 13.4,52.5,40
  convertkit batch scans --to sog --out web              a whole folder
  convertkit view scene.sog                              look at it in the browser
"""
_USUAL_FLAGS = """--to --for --also --merge --force --sh-degree --target-size --target-psnr
--target-effort --strict --verify --device --json --quiet --version"""
_MORE = """\
more help:
  convertkit help convert     every flag of a conversion
  convertkit help edits       transforms, crops, cleaning and fewer splats
  convertkit help view        where the camera stands, in pictures, video and pages
  convertkit help place       which way is up, and where on the Earth a scene lies
  convertkit help FORMAT      one format's options, as in `convertkit help sog`
  convertkit COMMAND --help   the flags of another command
"""
_EDITS = """\
Edits are applied in the order given. One that follows an input applies to that input alone, and
one that follows the output applies to all the inputs, after they are merged."""
SHARED_TOPICS = {
    "view": (
        "Where the camera stands, in pictures, video and pages. "
        "For the command of that name, see `convertkit view --help`.",
        (*VIEW, CAMERA_PATH, LENS, SEEN_FROM),
    ),
    "place": ("Which way is up, and where on the Earth a scene lies.", SPACE_OPTIONS),
}


def overview(parser: argparse.ArgumentParser) -> str:
    """What `convertkit --help` prints. `parser` is that of a conversion."""
    actions = [parser._option_string_actions[flag] for flag in _USUAL_FLAGS.split()]
    commands = [(name, summary(name)) for name in COMMANDS]
    return "\n".join(
        [
            _EXAMPLES,
            f"usage: {parser.usage}\n",
            f"commands:\n{_rows(commands)}",
            f"the usual flags:\n{_rows((_spelling(each), str(each.help)) for each in actions)}",
            _MORE,
        ]
    )


def summary(command: str) -> str:
    return str(import_module(f"convertkit.cli.commands.{command}").__doc__).splitlines()[0]


def topic_help(topic: str, registry: Registry) -> str:
    topic = topic.lower()
    if topic == "edits":
        return _edits(registry)
    if topic in SHARED_TOPICS:
        text, options = SHARED_TOPICS[topic]
        return f"{textwrap.fill(text, _WIDTH)}\n\n{_options(options)}"
    if topic in COMMANDS:
        add_command(parser := Parser(prog=f"convertkit {topic}"), topic)
        return parser.format_help()
    if format := registry.find_format(topic):
        return _format(format)
    known = ["edits", *SHARED_TOPICS, *COMMANDS, *registry.formats]
    hint = suggestion(topic, known) or f"; the topics are {', '.join(dict.fromkeys(known))}"
    raise UsageError(f"there is no help on {topic!r}{hint}")


def _edits(registry: Registry) -> str:
    edits = registry.operations.values()
    shared = [option for _, options in SHARED_TOPICS.values() for option in options]
    options = {option.name: option for edit in edits for option in edit.options}
    own = [option for option in options.values() if option not in shared]
    rows = _rows((edit_flag(edit), edit.summary) for edit in edits)
    return f"{_EDITS}\n\n{rows}" + (f"\noptions of these edits:\n{_options(own)}" if own else "")


def _format(format: Format) -> str:
    verbs = [verb for verb, can in (("read", format.reader), ("written", format.writer)) if can]
    lines = [f"{format.name}: {format.summary}.", f"It can be {' and '.join(verbs)}."]
    lines += [f"Its files are named {', '.join(format.patterns)}."] * bool(format.patterns)
    lines += [f"It needs the extra '{format.extra}'."] * bool(format.extra)
    lines += [f"Its terms of use are in `convertkit formats {format.name}`."] * bool(format.notice)
    own = list(format.options)
    for topic, (_, options) in SHARED_TOPICS.items():
        if any(option in options for option in own):
            own = [option for option in own if option not in options]
            lines.append(f"It also takes the flags of `convertkit help {topic}`.")
    return "\n".join(lines) + "\n" + (f"\n{_options(own, format)}" if own else "")


def _options(options: Iterable[Option], format: Format | None = None) -> str:
    return _rows((option_flag(option, format), option_help(option)) for option in options)


def _spelling(action: argparse.Action) -> str:
    return " ".join([", ".join(action.option_strings), str(action.metavar or "")]).strip()


def _rows(rows: Iterable[tuple[str, str]]) -> str:
    """Two columns. A name that is too long for the first has a line to itself."""
    lines, margin = [], " " * (_FLAG_WIDTH + 4)
    for name, text in rows:
        start = f"  {name:<{_FLAG_WIDTH}}  "
        if len(start) > len(margin):
            lines.append(start.rstrip())
            start = margin
        wrapped = textwrap.wrap(text, _WIDTH - len(margin), break_on_hyphens=False) or [""]
        lines += [start + wrapped[0], *(margin + line for line in wrapped[1:])]
    return "".join(f"{line}\n" for line in lines)
