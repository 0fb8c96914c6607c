from hypothesis import given
from hypothesis import strategies as st

from apps.formats.offsets import Utf16
from tests.apps.formats.chance import quick


@quick
@given(st.text(st.sampled_from("aé\u0301\u200d\r\uffff😀🚒\U0010ffff"), max_size=12))
def test_offsets_convert_both_ways_as_the_encoder_counts_and_never_cut_a_character(text):
    utf16 = Utf16(text)
    points = {len(text[:point].encode("utf-16-le")) // 2: point for point in range(len(text) + 1)}
    assert [utf16.from_code_point(point) for point in points.values()] == list(points)
    assert all(utf16.to_code_point(unit) == points.get(unit) for unit in range(max(points) + 1))
    assert utf16.differs == (max(points) != len(text))
