"""Captures as they may be shown in public.

The data is anonymised before anything is rendered, and only what is known to be safe stays. So a new section
of a report needs nothing here, our own wording is never touched, and a new field of text is removed until it
has a rule.
"""

from viewer.report.anonymous.anonymiser import Anonymiser

__all__ = ["Anonymiser"]
