"""What a store hands over: tables, figures and the report. docs/outputs.md describes them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
