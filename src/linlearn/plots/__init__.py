"""Pictures and animations of models and their histories.

Each plot draws on `ax`, or on a new figure, and returns the axes it drew on. None calls `show`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
