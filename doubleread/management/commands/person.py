import sys
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.people import second_factor
from apps.people.administrators import check_not_last
from apps.people.links import public_link
from apps.people.models import User
from apps.people.passwords import make_reset_link
from apps.people.removal.services import remove_person
from apps.projects.access import system_actor
from doubleread.management import base


class Command(base.Command):
    help = "Make a link that resets a person's password, clear their second factor, or remove the person."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["reset-link", "clear-second-factor", "remove"])
        parser.add_argument("name", metavar="USERNAME", help="as they sign in, or as an imported file names them")
        parser.add_argument("--yes", action="store_true", help="remove without asking")

    def handle(self, *args: Any, **options: Any) -> None:
        user = self.person(options["name"])
        if options["action"] == "reset-link":
            self._reset_link(user)
        elif options["action"] == "clear-second-factor":
            second_factor.clear(actor=system_actor(), user=user)
            self.stdout.write(f"“{user}” can sign in without a code, and can set up a new second factor.")
        else:
            self._remove(user, is_confirmed=options["yes"])

    def _reset_link(self, user: User) -> None:
        link = public_link("reset-password", make_reset_link(actor=system_actor(), user=user))
        self.stdout.write(link if settings.PUBLIC_URL else f"http://127.0.0.1:8000{link}")
        self.note(["It works once, for 24 hours."])
        if not settings.PUBLIC_URL:
            self.note(["If Doubleread is at another address, put that in its place, or set DOUBLEREAD_URL."])

    def _remove(self, user: User, *, is_confirmed: bool) -> None:
        check_not_last(user)
        if not is_confirmed:
            self.note([f"This removes “{user}” for good. Their annotations stay, under a pseudonym."])
            if not sys.stdin.isatty():
                raise Refused("Nobody was removed. Add --yes to go ahead.")
            self.stderr.write("Remove them? [y/N] ", ending="")
            self.stderr.flush()
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise Refused("Nobody was removed.")
        self.stdout.write(f"Removed. Their work now stands under “{remove_person(actor=system_actor(), user=user)}”.")
