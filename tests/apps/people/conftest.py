import pytest
from allauth.account.models import EmailAddress

from apps.people.models import User
from tests.apps.people.visits import PASSWORD


@pytest.fixture
def ann(cast):
    cast.ann.set_password(PASSWORD)
    cast.ann.email = "ann@example.org"
    cast.ann.save()
    EmailAddress.objects.create(user=cast.ann, email=cast.ann.email, verified=True, primary=True)
    return cast.ann


@pytest.fixture
def root(cast):
    return User.objects.create_superuser("root", password=PASSWORD)
