from allauth.account.models import EmailAddress
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from apps.people.identities import Identity, owner_of
from apps.people.models import User
from apps.people.passwords import find_link, make_reset_link
from tests.apps.people.visits import sign_in, who

ISSUER = "https://login.example.org/"


def test_logins_come_through_the_move_to_allauth(transactional_db, cast, ann, root):
    session, link = cast.client(ann), make_reset_link(actor=root, user=ann)
    EmailAddress.objects.all().delete()
    old = MigrationExecutor(connection).migrate([("people", "0003_shared_cache")]).apps
    users = old.get_model("people.User").objects
    users.filter(pk__in=[ann.pk, root.pk]).update(email="Shared@example.org", is_email_confirmed=True)
    users.filter(pk=cast.ben.pk).update(email="unconfirmed@example.org")
    subjects = {"1": ann, "x" * 255: root}
    for subject, user in subjects.items():
        old.get_model("people.Identity").objects.create(user_id=user.pk, issuer=ISSUER, subject=subject)

    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())

    assert {subject: owner_of(Identity(ISSUER, subject, "")) for subject in subjects} == subjects
    assert set(EmailAddress.objects.get_users_for("shared@example.org")) == {ann, root}
    assert EmailAddress.objects.count() == 2 and User.objects.get(pk=ann.pk).email == "Shared@example.org"
    assert (who(session), find_link(link).user, sign_in("ann").status_code) == ("ann", ann, 302)
