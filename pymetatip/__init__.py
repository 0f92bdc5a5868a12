"""Tipping points and borrowing of strength for meta-analyses.

The public names are listed in ``__init__.pyi``; each loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
