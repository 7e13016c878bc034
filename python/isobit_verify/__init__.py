"""A second verifier of isobit packages, written from package-format.md and base-codec.md in docs/internals.

It shares no code with `isobit verify`. It checks all that a package says of itself, and recomputes no score.
"""

from .check import Verdict, verify
from .folder import Fault

__all__ = ["Fault", "Verdict", "verify"]
