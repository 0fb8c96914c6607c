from hypothesis import given, settings
from hypothesis import strategies as st

from apps.core.extents import Covered, overlapping

extents = st.lists(st.tuples(st.integers(0, 20), st.integers(1, 8)).map(lambda each: (each[0], sum(each))))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(extents, extents)
def test_the_sweep_finds_what_trying_every_pair_finds(first, second):
    pairs = [(m, n) for m, a in enumerate(first) for n, b in enumerate(second) if a[0] < b[1] and b[0] < a[1]]
    assert sorted(overlapping(first, second)) == pairs
    assert {at for at, each in enumerate(first) if Covered(second).touches(*each)} == {at for at, _ in pairs}
