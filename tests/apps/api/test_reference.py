from django.test import Client


def test_the_reference_page_may_embed_images_and_is_otherwise_as_strict_as_any_other(db):
    def policy(path):
        rules = Client().get(path)["Content-Security-Policy"].split("; ")
        return {(name, source) for name, *sources in map(str.split, rules) for source in sources}

    assert policy("/api/v1/docs/") ^ policy("/api/v1/schema/") == {("img-src", "data:")}
