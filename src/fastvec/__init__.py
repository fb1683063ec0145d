"""Text to vectors, fast. The public names are listed in ``__init__.pyi``."""

import lazy_loader

from fastvec import _kernels  # noqa: F401  A wrong FASTVEC_ISA must fail the import, not some later call.

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
