"""Failures that a user can act on. Each message is one line that names the cause."""


class PipesightError(Exception):
    """Base of every expected failure."""


class InputError(PipesightError):
    """A video, image, log or data set cannot be used."""


class BundleError(PipesightError):
    """A model bundle is missing, damaged or of an unknown format."""
