from apps.corpus.models import Item
from apps.exchange.selection import Selection, selected
from apps.review.models import SampledPost
from tests.apps.api.conftest import Api


def test_a_withheld_text_is_neither_shown_nor_found_by_its_words(cast):
    project, api = cast.project(), Api(cast)
    cast.load(project, [{"id": "post", "text": "A secret post"}, {"id": "open", "text": "No secret"}])
    SampledPost.objects.create(item=Item.objects.get(key="post"))

    def listed(query):
        return [each["text"] for each in api("manager", "get", f"items/?{query}").json()["results"]]

    assert listed("") == ["[withheld]", "No secret"]
    assert listed("q=secret") == ["No secret"]
    assert [item.key for item in selected(project, Selection(words="secret"))] == ["open"]
