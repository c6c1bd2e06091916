"""Errors that a user can put right."""


class InputError(ValueError):
    """Data, a file or an option that topicset cannot use. The message names the cause."""


class ModelFileError(InputError):
    """A file that is not a whole, valid topicset model."""
