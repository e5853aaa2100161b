"""The worker that holds one Python build: it loads, probes and times programs.

Every round starts a worker for each build, so these modules import as little as they can. `json`,
`typing` and what they bring would nearly double the time that a start takes.
"""


class Refusal(Exception):
    """A reason to give in place of a number."""
