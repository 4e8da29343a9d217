"""A `cached_property` that is safe across a fork.

Before Python 3.12, the standard one holds a lock that all instances of the class share. If another thread
holds that lock at a fork, the child hangs when it first reads the property. This one has no lock, like the
standard one from 3.12 on, so two threads may both compute the value.
"""

import functools
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """Computes an attribute on first use, and keeps it in the instance."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))
