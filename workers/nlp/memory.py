"""Telling a lack of memory from other failures, without importing torch."""

import errno

_ON_THE_MACHINE = ("can't allocate memory", "cannot allocate memory", "not enough memory", "std::bad_alloc")
_ON_A_CARD = ("cuda out of memory", "cuda error: out of memory", "mps backend out of memory")

CARD_IS_FULL = (
    "The graphics card ran out of memory. Close other programs that use it, choose a smaller base model, or set "
    "DOUBLEREAD_DEVICE=cpu."
)
MACHINE_IS_FULL = (
    "The worker's machine ran out of memory. Close other programs, choose a smaller base model, or run the models "
    "queue on a machine with more memory."
)


def lack_of_memory(error: BaseException) -> str | None:
    """A message for the user if that is what the error means. Most libraries have no error class for it."""
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return MACHINE_IS_FULL
    if isinstance(error, RuntimeError | OSError):
        words = str(error).lower()
        if type(error).__name__ == "OutOfMemoryError" or any(sign in words for sign in _ON_A_CARD):
            return CARD_IS_FULL
        if any(sign in words for sign in _ON_THE_MACHINE):
            return MACHINE_IS_FULL
    return None
