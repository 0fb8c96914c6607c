from hypothesis import given, settings
from hypothesis import strategies as st

from workers.nlp.windows import around, covering


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 300), st.integers(0, 300), st.integers(1, 100))
def test_a_window_around_a_token_is_full_and_as_central_as_the_text_allows(before, after, size):
    length = before + 1 + after
    window = around(before, length, size)
    assert len(window) == min(size, length)
    assert min(before, size // 2) <= before - window.start <= before
    assert min(after, (size - 1) // 2) <= window.stop - 1 - before <= after


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 600), st.integers(1, 100))
def test_covering_windows_keep_every_token_once_and_in_context(length, size):
    windows = covering(length, size)
    assert [token for window in windows for token in window.keep] == list(range(length))
    for read, keep in windows:
        assert len(read) <= size
        assert read.start == max(0, keep.start - size // 8)
        assert read.stop == min(length, keep.stop + size // 8)
