from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.people.models import Token
from apps.people.tokens import services
from apps.projects.access import system_actor
from doubleread.management import base


class Command(base.Command):
    help = "Make, list or revoke a person's API tokens."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["create", "list", "revoke"], help="`create` prints the token, once")
        parser.add_argument("username", metavar="USERNAME", help="whose")
        parser.add_argument(
            "--name", default="command line", help="of the token to make or revoke (default: “%(default)s”)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        owner, name = self.person(options["username"]), options["name"]
        tokens = Token.objects.filter(owner=owner).order_by("pk")
        if options["action"] == "create":
            self.stdout.write(services.create_token(actor=system_actor(), owner=owner, name=name))
        elif options["action"] == "list":
            for token in tokens:
                self.stdout.write(f"{token.name}\t{token.created_at.date()}\t{token.used_on or 'never used'}")
        elif named := list(tokens.filter(name=name)):
            for token in named:
                services.revoke_token(actor=system_actor(), token=token)
            self.note([f"“{name}” no longer works."])
        else:
            raise Refused(f"“{owner}” has no token named “{name}”. Name one with --name.")
