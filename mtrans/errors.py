class UserError(Exception):
    """A problem that the user can solve. The message names the cause and, if it can, the fix."""


class Incomplete(UserError):
    """A strict translation was written, but left a text untranslated or missed a term."""


class Interrupted(KeyboardInterrupt):
    """Training was stopped by a signal, and has saved its state."""

    def __init__(self, signal: int) -> None:
        self.signal = signal
