import io
import zipfile

from pyarrow import parquet as pq

from apps.corpus.models import Item
from apps.exchange.selection import Selection, selected
from apps.formats import registry
from apps.review.models import SampledPost
from tests.apps.api.conftest import Api
from tests.apps.releases.conftest import make_release, settled


def test_a_withheld_text_is_neither_shown_nor_found_by_its_words(cast):
    project, api = cast.project(), Api(cast)
    cast.load(project, [{"id": "post", "text": "A secret post"}, {"id": "open", "text": "No secret"}])
    SampledPost.objects.create(item=Item.objects.get(key="post"))

    def listed(query):
        return [each["text"] for each in api("manager", "get", f"items/?{query}").json()["results"]]

    assert listed("") == ["[withheld]", "No secret"]
    assert listed("q=secret") == ["No secret"]
    assert [item.key for item in selected(project, Selection(words="secret"))] == ["open"]


def test_no_export_reply_or_release_holds_a_withheld_text_or_a_comment_on_it(cast):
    project, api = cast.project(), Api(cast)
    work = {
        "annotations": [{"annotator": "zed", "label": "yes", "sent_back": [{"by": "yan", "text": "secret back"}]}],
        "final": {"label": "yes"},
        "comments": [{"by": "yan", "text": "secret remark"}, {"by": "yan", "text": "secret flag", "flag": "resolved"}],
        "adjudication": {"by": "yan", "outcome": "settled", "note": "secret note"},
    }
    cast.load(project, [{"id": "post", "text": "A secret post", **work}, *settled(9)])
    item = SampledPost.objects.create(item=Item.objects.get(key="post")).item
    shown = {address: api("manager", "get", address).text for address in ("items/", "finals/", f"items/{item.pk}/")}
    shown["release"] = make_release(cast, project).everything
    for name in (name for name, each in registry.WRITABLE.items() if each.fits("label")):
        content = api("manager", "get", f"export/?format={name}").getvalue()
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        shown[name] = str(pq.read_table(io.BytesIO(content)).to_pylist()) if name == "parquet" else content.decode()
    assert {name for name, text in shown.items() if "secret" in text or "[withheld]" not in text} == set()
