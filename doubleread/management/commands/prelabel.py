from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.prompts import costs, endpoint, services
from apps.prompts import options as run_options
from apps.prompts.models import FrozenPrompt, Setup
from apps.questions.models import Question
from apps.taggers.catalogue import LLM
from apps.taggers.queries import active_version
from apps.taggers.services import start_prelabelling
from doubleread.management import base, prompting, tagging


class Command(base.JobCommand):
    help = "Pre-label the items that have no final, or bring their pre-labels up to date. llm answers every item."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tagger", metavar="NAME", help=f"{tagging.tagger_names()} (default: the active one)")
        tagging.add_model_arguments(parser)
        prompting.add_prompt_file(parser)
        about = "for llm: print the tokens that the run would take, and send and save nothing"
        parser.add_argument("--estimate", action="store_true", help=about)

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["estimate"]:
            super().handle(*args, **options)
            return
        project = self.project(options["slug"]).about(options["question"])
        if not _uses_llm(project, options):
            raise Refused("Only the llm tagger takes tokens. Add --tagger llm.")
        settings, setups = _plan(project, options)
        for each in costs.estimate(setups, settings):
            self.stdout.write("\n".join([str(each), *each.left_out]))

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        if not _uses_llm(project, options):
            if options["prompt"]:
                raise Refused("Only the llm tagger takes a prompt. Add --tagger llm.")
            return start_prelabelling(**tagging.service_arguments(project, options))
        settings, setups = _plan(project, options)
        if options["tagger"]:
            prompting.opt_in(project)
        for _, setup in setups:
            endpoint.require_may_call(project, setup)
        self.note(dict.fromkeys(line for each in setups for line in prompting.notes(*each)))
        first = setups[0][1]
        self.note([f"Texts go to {first.base} at {first.host}." if first.address else f"{first.base} runs here."])
        self.note(map(str, costs.estimate(setups, settings)))
        each = [setup for _, setup in setups]
        return services.start_run(
            actor=system_actor(), project=project, setups=each, options=settings, send=options["queue"]
        )


def _uses_llm(project: Project, options: dict[str, Any]) -> bool:
    if options["tagger"]:
        return bool(options["tagger"] == LLM.name)
    return bool((active := active_version(project)) and active.tagger == LLM.name)


def _plan(project: Project, options: dict[str, Any]) -> tuple[run_options.Options, list[tuple[Question, Setup]]]:
    settings, max_tokens = run_options.parse(dict(options["set"]))
    if options["tagger"]:
        return settings, [(draft.question, draft) for draft in prompting.drafts_for(project, options, max_tokens)]
    if options["base"] or options["prompt"] or max_tokens is not None:
        raise Refused("The active tagger is a language model. To ask it in another way, add --tagger llm.")
    return settings, [(project.question, FrozenPrompt.objects.get(version=active_version(project)))]
