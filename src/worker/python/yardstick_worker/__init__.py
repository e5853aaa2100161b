"""The worker that holds one Python build: it loads, probes and times programs."""


class Refusal(Exception):
    """A reason to give in place of a number."""
