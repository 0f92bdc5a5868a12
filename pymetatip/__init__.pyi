from .borrowing.analysis import borrowing_of_strength as borrowing_of_strength
from .data.arms import read_arms as read_arms
from .data.example import example as example
from .errors import EngineError as EngineError
from .errors import InputError as InputError
from .results.loading import load as load
