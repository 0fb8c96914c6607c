"""Telling a lack of memory from other failures, and giving memory back, without importing torch."""

import errno
import gc
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_RAM_SIGNS = ("can't allocate memory", "cannot allocate memory", "not enough memory", "std::bad_alloc")
_GPU_SIGNS = (
    *(f"{device} out of memory" for device in ("cuda", "cuda error:", "hip", "hip error:", "mps backend")),
    *("cuda_error_out_of_memory", "cudaerrormemoryallocation"),
    # cuBLAS, cuDNN and the like allocate for themselves, and report it as in CUBLAS_STATUS_ALLOC_FAILED.
    *("_alloc_failed", "_allocation_failed"),
)

GPU_IS_FULL = (
    "The graphics card ran out of memory. Close other programs that use it, choose a smaller base model, or ask "
    "your administrator to run the models on the CPU."
)
MACHINE_IS_FULL = (
    "The worker's machine ran out of memory. Close other programs, choose a smaller base model, or run the models "
    "queue on a machine with more memory."
)


def out_of_memory_message(error: BaseException) -> str | None:
    """What to tell the user, if the error means that memory ran out. Most libraries have no error class for it."""
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return MACHINE_IS_FULL
    if isinstance(error, RuntimeError | OSError):
        words = str(error).lower()
        if type(error).__name__ == "OutOfMemoryError" or any(sign in words for sign in _GPU_SIGNS):
            return GPU_IS_FULL
        if any(sign in words for sign in _RAM_SIGNS):
            return MACHINE_IS_FULL
    return None


@contextmanager
def freeing_gpu_memory() -> Iterator[None]:
    """Empty torch's GPU cache after the block, since the other workers need that memory."""
    try:
        yield
    except BaseException as error:
        _drop_variables(error)
        raise
    finally:
        if torch := sys.modules.get("torch"):
            # A card that has failed may fail here too, and the first error is the one to report.
            with suppress(RuntimeError):
                if torch.cuda.is_initialized():
                    gc.collect()
                    torch.cuda.empty_cache()
                elif torch.backends.mps.is_available():
                    gc.collect()
                    torch.mps.empty_cache()


def _drop_variables(error: BaseException | None) -> None:
    """A traceback keeps its frames' tensors alive."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
