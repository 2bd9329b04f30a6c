"""Drawing data: from a design, a model and noise; from a fit to real data; or by a user's code."""

from simstudy.core.component import register_kinds

register_kinds(__name__, skip=["tables"])
