"""What kmodel raises. A check that fails is a result, and raises nothing."""


class Error(Exception):
    """kmodel could not answer. The message says where, why and what to do."""


class InputError(Error, ValueError):
    """An option or a file is wrong: the command's exit status 2."""


class UnavailableError(Error, RuntimeError):
    """The machine lacks something, such as a GPU or gnuplot: the command's exit status 3."""
