"""Everything that convertkit raises on purpose."""


class ConvertkitError(Exception):
    """A failure with a message fit for a user: which file, what was wrong, what to try.

    Readers and writers give the cause alone; the core adds the name of the file.
    """

    def __init__(self, message: str, file: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.file = file

    def __str__(self) -> str:
        return f"{self.file}: {self.message}" if self.file else self.message


class UsageError(ConvertkitError):
    """The request is malformed, whatever the files hold."""


class InputError(ConvertkitError):
    """An input is missing, damaged or in no known format."""


class LimitError(InputError):
    """An input is past one of the adjustable `Limits`."""


class OutputError(ConvertkitError):
    """The output cannot be written where it was asked for."""


class UnsupportedError(ConvertkitError):
    """The input is sound, but cannot be turned into what was asked for."""


class LossError(ConvertkitError):
    """A strict conversion would have lost more than ordinary quantisation."""


class PluginError(ConvertkitError):
    """A plugin failed in a way that it did not foresee: a bug in that plugin."""


class MissingExtraError(ConvertkitError):
    """An optional dependency is not installed."""

    @classmethod
    def of(cls, extra: str, purpose: str) -> "MissingExtraError":
        return cls(
            f"{purpose} needs the '{extra}' extra; "
            f'in the convertkit source folder, run: pip install ".[{extra}]"'
        )
