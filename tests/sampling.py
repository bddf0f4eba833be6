"""Long sweeps try a sample of their cases, unless NNLAB_EVERY_CASE is set, as in CI."""

import os

EVERY_CASE = bool(os.environ.get("NNLAB_EVERY_CASE"))
SLOW_CHAPTERS = ("08-", "15-", "16", "17-", "18-")


def sampled(cases, one_in):
    """All the cases, or else the first and each `one_in`-th after it."""
    return list(cases)[:: 1 if EVERY_CASE else one_in]


def sampled_pages(paths):
    """For a further run of the pages: all, or the quick ones and the last slow one."""
    slow = [path for path in paths if path.name.startswith(SLOW_CHAPTERS)]
    return [path for path in paths if EVERY_CASE or path not in slow[:-1]]
