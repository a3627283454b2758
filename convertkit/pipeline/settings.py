"""Which value each option has, who chose it, and whether anything has used it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any, NamedTuple

from convertkit.errors import UsageError
from convertkit.frozen import frozen
from convertkit.pipeline.values import checked_options, flag
from convertkit.plugin import Format, Option, Options
from convertkit.plugin.registry import Registry


class WhereItApplies(NamedTuple):
    """An option's value that is meant for several calls, and so need not be used by each of them.

    In a batch of PLY and SPZ files, `--ply-activated` is such an option.
    """

    value: Any


@frozen()
class Settings:
    """The chosen values by keyword, in three layers. An earlier layer wins over a later one."""

    fixed: Mapping[str, Any] = field(default_factory=dict)
    """What a plugin asks of a format that it embeds, or what a search for a target is trying."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """The user's own."""
    suggested: Mapping[str, Any] = field(default_factory=dict)
    """A preset's."""
    used: set[str] = field(default_factory=set)
    """The user's options that have been looked up. All the settings of one call share this set."""
    optional: frozenset[str] = frozenset()
    """The user's options that were given as `WhereItApplies`."""

    @classmethod
    def of(cls, options: Mapping[str, Any], registry: Registry) -> Settings:
        excused = {k: v.value for k, v in options.items() if isinstance(v, WhereItApplies)}
        given = checked_options({**options, **excused}, registry)
        # A switch that is off asks for nothing: on the command line it would be left out.
        off = {
            key for key, value in given.items() if value is registry.options[key].default is False
        }
        return cls(given=given, used=off, optional=frozenset(excused))

    def fixing(self, values: Mapping[str, Any]) -> Settings:
        return replace(self, fixed={**self.fixed, **values})

    def suggesting(self, values: Mapping[str, Any]) -> Settings:
        return replace(self, suggested={**self.suggested, **values})

    def for_reading_back(self, without: Collection[str]) -> Settings:
        """For reading our own output. An option that is used only then has had no effect."""
        layers = (self.fixed, self.given, self.suggested)
        fixed, given, suggested = ({k: v for k, v in x.items() if k not in without} for x in layers)
        return Settings(fixed, given, suggested)

    def of_format(self, format: Format) -> Options:
        return _Options(
            self, {each.name: (format.option_key(each), each) for each in format.options}
        )

    def of_shared(self, options: Iterable[Option]) -> Options:
        """For options that belong to no one format."""
        return _Options(self, {each.name: (each.shared_key, each) for each in options})

    def has(self, key: str) -> bool:
        return key in self.fixed or key in self.given or key in self.suggested

    def use(self, key: str, default: Any) -> Any:
        if key in self.fixed:
            return self.fixed[key]
        if key in self.given:
            self.used.add(key)
            return self.given[key]
        return self.suggested.get(key, default)

    @property
    def unused(self) -> list[str]:
        return [key for key in self.given if key not in self.used | self.optional]

    @property
    def not_applied(self) -> list[str]:
        """The optional ones that nothing has looked up."""
        return [key for key in self.given if key in self.optional - self.used]

    def excuse_unused(self) -> None:
        self.used.update(self.given)

    def refuse_unused(self) -> None:
        if unused := self.unused:
            flags, them = " and ".join(map(flag, unused)), "them" if unused[1:] else "it"
            raise UsageError(
                f"{flags} would have no effect on these files with these options; leave {them} out"
            )


class _Options(Options):
    def __init__(self, settings: Settings, options: Mapping[str, tuple[str, Option]]) -> None:
        """`options` has each option's keyword and record, by its own name."""
        self._settings, self._options = settings, options

    def __getitem__(self, name: str) -> Any:
        key, option = self._options[name]
        return self._settings.use(key, option.default)

    def __contains__(self, name: object) -> bool:
        return name in self._options

    def __iter__(self) -> Iterator[str]:
        return iter(self._options)

    def __len__(self) -> int:
        return len(self._options)

    def given(self, name: str) -> bool:
        return self._settings.has(self._options[name][0])
