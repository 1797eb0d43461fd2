"""Define gitstate's errors."""


class GitStateError(Exception):
    """The base of every error here. Its text is fit to show to a user."""


class NotARepository(GitStateError):
    """The path is in no repository that git will open, or in none with a working tree."""


class GitFailed(GitStateError):
    """git is missing, or refused a command. The text is git's own."""


class ReadOnly(GitStateError):
    """This process may not write the git dir."""


class Locked(GitStateError):
    """Another process holds a lock that is not ours to remove."""


class NewerFormat(GitStateError):
    """A later version wrote this data, so it is neither read nor rewritten."""


class Damaged(GitStateError):
    """A stored record, object or ref can't be read."""


class TooLarge(GitStateError):
    """The data is past a stated limit."""


class Unreachable(GitStateError):
    """A remote failed, refused or did not answer in time. The text holds no credentials."""
