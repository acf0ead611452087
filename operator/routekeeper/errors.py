"""The one exception that the command line turns into a line of text instead of a traceback."""


class RoutekeeperError(Exception):
    """The job cannot be done. The message is one line that names the place and the cause."""
