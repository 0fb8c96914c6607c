import weakref

import pytest
import torch

from workers.nlp.memory import GPU_IS_FULL, freeing_gpu_memory, out_of_memory_message


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", GPU_IS_FULL),
        ("cuDNN error: CUDNN_STATUS_ALLOC_FAILED", GPU_IS_FULL),
        ("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", GPU_IS_FULL),
        ("cuFFT error: CUFFT_ALLOC_FAILED", GPU_IS_FULL),
        ("CUDA error: out of memory", GPU_IS_FULL),
        ("CUDA error: CUBLAS_STATUS_INVALID_VALUE", None),
    ],
)
def test_a_cards_libraries_each_have_their_words_for_a_lack_of_memory(words, message):
    assert out_of_memory_message(RuntimeError(words)) == message


def test_the_cards_cache_is_emptied_once_a_failed_jobs_tensors_are_gone(monkeypatch):
    tensors, alive_when_emptied = weakref.WeakSet(), []
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: alive_when_emptied.append(len(tensors)))

    def work():
        tensor = torch.zeros(1)
        tensors.add(tensor)
        raise RuntimeError

    with pytest.raises(RuntimeError), freeing_gpu_memory():
        work()
    assert alive_when_emptied == [0]
