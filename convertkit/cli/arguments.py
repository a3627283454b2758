"""The flags that several commands share, and the keywords of the API that they stand for."""

import argparse
from contextlib import suppress
from typing import Any

from convertkit.errors import UsageError
from convertkit.limits import LIMIT_MEANINGS, Limits
from convertkit.plugin import Format, Operation, Option
from convertkit.plugin.devices import DEVICE
from convertkit.plugin.effort import TARGET_EFFORT
from convertkit.plugin.registry import Registry

_OPTION = "option:"


def path(text: str) -> str:
    """The `type` of a flag that names a file. An empty value is usually an unset shell variable."""
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return text


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="source_format",
        metavar="FORMAT",
        help="the input's format (default: detected)",
    )
    names = ", ".join(name.replace("_", "-") for name in LIMIT_MEANINGS)
    parser.add_argument(
        "--limit",
        action="append",
        default=[],
        metavar="NAME=N",
        help=f"change a limit on input: {names}",
    )


def add_display_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("-q", "--quiet", action="store_true", help="print only warnings and errors")
    parser.add_argument("--threads", type=int, metavar="N", help="cores to use (default: all)")


def add_conversion_flags(parser: argparse.ArgumentParser, registry: Registry) -> None:
    """Add every flag that affects an output. `conversion_keywords` collects their values."""
    add = parser.add_argument
    add(
        "--to",
        dest="target_format",
        metavar="FORMAT",
        help="the output's format (default: by its name)",
    )
    targets = ", ".join(registry.presets)
    add(
        "--for",
        dest="preset",
        metavar="TARGET",
        help=f"use the settings that this program needs: {targets}",
    )
    add("-f", "--force", action="store_true", help="replace an existing output")
    add("--sh-degree", type=int, metavar="N", help="keep SH up to this degree, 0 to 4")
    add("--frame", type=int, metavar="N", help="take one frame of a sequence, from 0")
    add(
        "--target-psnr",
        type=float,
        metavar="DB",
        help="write the smallest output that reaches this PSNR",
    )
    add(
        "--target-size",
        metavar="BYTES",
        help="write the best picture that fits in this size, such as 5MB",
    )
    add(
        "--verify",
        action="store_true",
        help="read the output back, and report how far its values lie from the input's",
    )
    add(
        "--strict",
        action="store_true",
        help="write nothing if anything would be lost beyond the format's usual rounding",
    )
    add_input_flags(parser)
    add_edits(parser, registry)
    add_options(parser, registry, TARGET_EFFORT, DEVICE)


def add_edits(parser: argparse.ArgumentParser, registry: Registry) -> None:
    hidden = parser.add_argument_group()
    for operation in registry.operations.values():
        with suppress(argparse.ArgumentError):  # The command's own flag of that name stays.
            hidden.add_argument(
                f"--{operation.name}",
                dest="edits",
                default=[],
                help=argparse.SUPPRESS,
                **_edit_action(operation),
            )


def edit_flag(operation: Operation) -> str:
    value = operation.metavar if operation.default is None else f"[{operation.metavar}]"
    return f"--{operation.name} {value}" if operation.parse else f"--{operation.name}"


def _edit_action(operation: Operation) -> dict[str, Any]:
    name = operation.name
    if operation.parse is None:
        return {"action": "append_const", "const": name}
    action = {"action": "append", "metavar": operation.metavar, "type": lambda text: (name, text)}
    return (
        action
        if operation.default is None
        else {**action, "nargs": "?", "const": str(operation.default)}
    )


def add_options(parser: argparse.ArgumentParser, registry: Registry, *listed: Option) -> None:
    """A flag for each option of every plugin. `--help` shows only the `listed` ones.

    One that this command cannot use is refused like any other option that has no effect.
    """
    parser.epilog = "For the options of a format, see `convertkit help FORMAT`."
    # A group adds a flag in half the time, since it does not try out the flag's help.
    hidden = parser.add_argument_group()
    for key, option in registry.options.items():
        with suppress(argparse.ArgumentError):  # The command's own flag of that name stays.
            flag = "--" + key.replace("_", "-")
            action = _option_action(option)
            if any(option is each for each in listed):
                parser.add_argument(flag, dest=_OPTION + key, help=option_help(option), **action)
            else:
                hidden.add_argument(flag, dest=_OPTION + key, help=argparse.SUPPRESS, **action)


def option_flag(option: Option, format: Format | None = None) -> str:
    """The flag with what stands for its value, as in `--sog-version 2|3`."""
    name = (format.option_key(option) if format else option.shared_key).replace("_", "-")
    if option.type is bool:
        return f"--{name}" + f", --no-{name}" * (option.default is not False)
    value = option_metavar(option)
    return f"--{name} [{value}]" if option.bare else f"--{name} {value}"


def option_help(option: Option) -> str:
    if option.bare:
        return f"{option.help} (without a value: {option.bare})"
    shown = option.default is not None and option.type is not bool
    return f"{option.help} (default: {option.default})" if shown else option.help


def option_metavar(option: Option) -> str:
    by_type: dict[object, str] = {int: "N", float: "X"}
    choices = "|".join(map(str, option.choices))
    return option.metavar or choices or by_type.get(option.type, "VALUE")


def _option_action(option: Option) -> dict[str, Any]:
    if option.type is not bool:
        bare = {"nargs": "?", "const": option.bare} if option.bare else {}
        return {"metavar": option_metavar(option), **bare}
    action = "store_true" if option.default is False else argparse.BooleanOptionalAction
    return {"action": action, "default": None}


def given_twice(flag: str, whole: str) -> UsageError:
    """As a rule a flag's last value wins, but not where each is meant for a part of the job."""
    return UsageError(
        f"{flag} is given twice with different values, but it has one value for {whole}; "
        "give it once, or convert in several steps"
    )


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    if "--pivot" in arguments.repeated:
        raise given_twice("--pivot", "all the edits")
    return {
        name.removeprefix(_OPTION): value
        for name, value in vars(arguments).items()
        if name.startswith(_OPTION) and value is not None
    }


def limits(arguments: argparse.Namespace) -> Limits:
    changes = {}
    for setting in arguments.limit:
        name, _, value = setting.partition("=")
        if name.replace("-", "_") not in LIMIT_MEANINGS or not value.isdecimal():
            names = ", ".join(each.replace("_", "-") for each in LIMIT_MEANINGS)
            raise UsageError(f"--limit {setting}: expected NAME=N, where NAME is one of {names}")
        changes[name.replace("-", "_")] = int(value)
    return Limits(**changes)


def conversion_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `convertkit.convert` for the flags of `add_conversion_flags`."""
    names = ("source_format", "target_format", "preset", "sh_degree", "frame", "verify", "strict")
    return {
        **{
            name: getattr(arguments, name)
            for name in (*names, "force", "target_psnr", "target_size")
        },
        "edits": getattr(arguments, "edits", []),
        "limits": limits(arguments),
        **given_options(arguments),
    }
