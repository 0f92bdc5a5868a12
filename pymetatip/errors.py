"""The two ways an analysis refuses to give an answer."""


class InputError(ValueError):
    """The data or an argument cannot be used. The message names the cause and the cure."""


class EngineError(RuntimeError):
    """Stan or R is missing, or could not compute an answer that can be trusted."""


class NotPairwiseError(InputError):
    """The rows are not independent studies of one comparison. They may be a network."""
