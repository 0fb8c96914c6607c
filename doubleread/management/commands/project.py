import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.archiving import deleting, scrubbing, services
from apps.core.errors import Refused
from apps.core.wording import joined
from apps.projects.access import system_actor
from apps.projects.models import Layout, Markdown, Project
from apps.projects.presets import PRESETS, Task
from apps.projects.services.projects import create_project
from apps.questions import spec_file
from apps.questions.models import Scale
from doubleread.management import base


class Command(base.Command):
    help = "Create, archive, bring back or delete a project."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="make one")
        base.add_slug(create)
        create.add_argument("--task", choices=[str(task) for task in PRESETS], help="what is asked")
        create.add_argument(
            "--questions", type=Path, metavar="FILE", help="YAML or JSON, in place of a task or after its questions"
        )
        create.add_argument(
            "--follow-up", action="store_true", help="rhetoric: also ask for the telling words; address: for a note"
        )
        create.add_argument("--name", default="", help="as the pages show it (default: the slug)")
        create.add_argument(
            "--labels", type=base.comma_separated, default=[], metavar="A,B,C", help="default: taken from imports"
        )
        create.add_argument(
            "--scale", choices=Scale.values, default=Scale.NOMINAL, help="of classify's labels (default: nominal)"
        )
        create.add_argument("--annotators", type=int, default=2, metavar="N", help="readings per item (default: 2)")
        create.add_argument(
            "--layout", dest="parts_layout", choices=Layout.values, default="", help="of items with parts"
        )
        create.add_argument("--markdown", choices=Markdown.values, default="", help="where it is rendered")
        base.add_slug(actions.add_parser("archive", help="keep it for reading and export only"))
        base.add_slug(actions.add_parser("unarchive", help="bring it back"))
        delete = actions.add_parser("delete", help="remove it and everything in it, for good")
        base.add_slug(delete)
        delete.add_argument("--confirm", metavar="SLUG", help="its slug again, in place of typing it when asked")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "create":
            self._create(options)
        elif options["action"] == "delete":
            self._delete(options["slug"], options["confirm"])
        else:
            project = self.project(options["slug"])
            services.set_archived(actor=system_actor(), project=project, is_archived=options["action"] == "archive")
            self.stdout.write(f"{project.slug} is {'archived' if project.is_archived else 'open for work'}.")

    def _delete(self, slug: str, typed: str | None) -> None:
        # An earlier run may have been interrupted, with no worker there to finish it.
        for begun in Project.objects.filter(is_being_deleted=True):
            deleting.delete(begun)
            self.note([f"Finished deleting “{begun}”."])
        project = self.project(slug)
        self.note(services.dependents(project))
        if scrubbing.copies():
            self.note([f"Deleting a project also deletes the copies of the database in {scrubbing.copies_folder()}."])
        if reason := services.obstacle(project):
            raise Refused(reason)
        if typed is None:
            self.note([f"This deletes “{project}” for good, with its answers, decisions, taggers and releases."])
            if not sys.stdin.isatty():
                raise Refused(f"Nothing was deleted. Add --confirm {slug} to go ahead.")
            self.stderr.write(f"To confirm, type {slug}: ", ending="")
            self.stderr.flush()
            typed = sys.stdin.readline()
        services.begin_deletion(actor=system_actor(), project=project, typed=typed)
        deleting.delete(project, progress=lambda rows: self.stderr.write(f"Deleting rows: {rows:,}"))
        self.stdout.write(f"Deleted {slug}.")

    def _create(self, options: dict[str, Any]) -> None:
        if not options["task"] and not options["questions"]:
            raise Refused("Say what is asked, with --task TASK or --questions FILE.")
        given = {
            name: options[name] for name in ("slug", "name", "labels", "scale", "follow_up", "parts_layout", "markdown")
        }
        if options["questions"]:
            with options["questions"].open("rb") as file:
                given["questions"] = spec_file.read(file)
        task = options["task"] or Task.QUESTIONS
        project = create_project(actor=system_actor(), task=task, readings=options["annotators"], **given)
        keys = [question.key for question in project.question_list]
        asking = f", which asks {joined(keys)}" if options["questions"] or len(keys) > 1 else ""
        self.stdout.write(f"Created the {'' if task == Task.QUESTIONS else f'{task} '}project {project.slug}{asking}.")
