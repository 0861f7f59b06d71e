"""Linear models that read like the textbook.

Every model is the same scorer, s = W·x + b. They differ only in the loss and in how W and b move.
"""

import lazy_loader

# The public names are listed in __init__.pyi. Each module loads when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
