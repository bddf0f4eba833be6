"""Long sweeps try a sample of their cases, unless NNLAB_EVERY_CASE is set, as in CI."""

import os

EVERY_CASE = bool(os.environ.get("NNLAB_EVERY_CASE"))


def sampled(cases, one_in):
    """All the cases, or else the first and each `one_in`-th after it."""
    return list(cases)[:: 1 if EVERY_CASE else one_in]
