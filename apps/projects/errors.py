class Refused(Exception):
    """A request that cannot be met as it stands. The message is for the user: the cause, and what to do."""
