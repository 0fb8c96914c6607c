from tests.apps.review.cases.conftest import desk

__all__ = ["desk"]
