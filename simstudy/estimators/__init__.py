"""Estimators: a selector, a rule for its penalty, a refit, and inference on the result.

Each of the four has a folder, and a new kind is one file there. `base.py` joins them.
"""

from simstudy.core.component import register_kinds

register_kinds(__name__)
