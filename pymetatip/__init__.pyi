from .errors import EngineError as EngineError
from .errors import InputError as InputError
from .results.loading import load as load
