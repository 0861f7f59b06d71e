"""The ways in which training and reading fail."""


class DivergenceError(ArithmeticError, ValueError):
    """Gradient descent moved away from the optimum: the learning rate is too large."""


class ConvergenceWarning(UserWarning):
    """Training ended without reaching its goal. The message says how far it got."""


class PictureError(ValueError):
    """A file or an array cannot be read as a picture."""
