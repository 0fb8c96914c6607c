import pytest

from apps.people.models import User
from tests.apps.people.visits import PASSWORD


@pytest.fixture
def ann(cast):
    cast.ann.set_password(PASSWORD)
    cast.ann.email, cast.ann.is_email_confirmed = "ann@example.org", True
    cast.ann.save()
    return cast.ann


@pytest.fixture
def root(cast):
    return User.objects.create_superuser("root", password=PASSWORD)
