from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.prompts import options as run_options
from apps.prompts.services import freeze
from apps.taggers.catalogue import LLM
from apps.taggers.services import start_training
from doubleread.management import base, prompting, tagging


class Command(base.JobCommand):
    help = "Train a tagger on the project's finals, or freeze llm's prompt, and make it the active one."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tagger", required=True, metavar="NAME", help=tagging.tagger_names())
        tagging.add_model_arguments(parser)
        prompting.add_prompt_file(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["tagger"] == LLM.name:
            self._freeze(self.project(options["slug"]).about(options["question"]), options)
        elif options["prompt"]:
            raise Refused("Only the llm tagger takes a prompt.")
        else:
            super().handle(*args, **options)

    def _freeze(self, project: Project, options: dict[str, Any]) -> None:
        each = prompting.drafts_for(project, options, run_options.parse_for_version(dict(options["set"])))
        prompting.opt_in(project)
        for draft in each:
            self.note(prompting.notes(draft.question, draft))
            version = freeze(actor=system_actor(), draft=draft, activate=True)
            about = f" for “{draft.question.key}”" if project.has_several_questions else ""
            place = f" at {draft.host}" if draft.address else ", which runs here"
            self.stdout.write(
                f"{version} holds the prompt for {draft.base}{place}, and is the active tagger{about}. "
                "This asked the model nothing: `prelabel` does."
            )

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        return start_training(**tagging.service_arguments(project, options))

    def report(self, job: Job) -> None:
        # The scores are the result, and no mere note.
        self.stdout.write("\n".join([job.message, *job.details]))
