"""Failures that a user can mend. Each message is one line that names the cause."""


class DaskembedError(Exception):
    """The base of every error that daskembed raises on purpose."""


class InputError(DaskembedError, ValueError):
    """The data or the options cannot be used as given."""


class StoreError(DaskembedError):
    """A store is absent, unfinished, in use, or holds another job."""


class DamagedStoreError(StoreError):
    """A chunk of a finished result is missing or unreadable. Its argument names the file."""

    def __str__(self) -> str:
        return f"{self.args[0]} is missing or damaged; run the command that made it again"


class Cancelled(DaskembedError):
    """Raise this from a progress listener to stop a job. A rerun resumes it."""
