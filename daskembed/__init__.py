"""Turn a large collection of sequences or expression profiles into a map to inspect and correct."""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi load on first use, so `import daskembed` and `--help` stay instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
