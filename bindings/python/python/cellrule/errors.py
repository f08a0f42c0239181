"""The exceptions. Each has the whole message that `ca` would print, with the lines that show the cause."""


class Error(Exception):
    """Any failure of cellrule's."""

    def __str__(self) -> str:
        return str(self.args[0])

    @property
    def brief(self) -> str:
        """The cause and its place on one line, as in a sweep's `error` column."""
        return str(self.args[-1])


class UsageError(Error, ValueError):
    """A request that cannot be met, such as an unknown rule or a file that cannot be read."""


class UnknownLayerError(UsageError, KeyError):
    """`world[name]`, with a name that the rules lack."""


class RulesError(Error, ValueError):
    """A bad rule file, rulestring or value of a param."""


class InputError(Error, ValueError):
    """A bad array, grid, pattern or save, or a failed `require`."""


class RunError(Error):
    """A run that failed, such as by a value out of range or a goal that is never met."""


class LimitError(Error):
    """A run that met a limit on memory, steps, passes or time."""


class Cancelled(Error):
    """A run that `cancel_when` ended."""


class RulesWarning(UserWarning):
    """Something amiss in the rules or the input that did not stop the world from being made."""
