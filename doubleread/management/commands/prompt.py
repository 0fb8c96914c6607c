from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.projects.access import system_actor
from apps.prompts import drafts, ledger, selection, services
from doubleread.management import base, prompting


class Command(base.Command):
    help = "Print or change the instructions that the llm tagger is given."

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_slug(parser)
        base.add_question(parser)
        prompting.add_prompt_file(parser)
        add = parser.add_argument
        add("--reset", action="store_true", help="write it anew from the guidelines, labels and finals")
        add("--examples", type=base.comma_separated, metavar="A,B", help="keep only the examples with these ids")
        add("--messages", action="store_true", help="print a whole request, as it is sent for one item")
        add("--opt-out", action="store_true", help="stop sending the project's texts out, and cancel runs that do")

    def handle(self, *args: Any, **options: Any) -> None:
        project, actor = self.project(options["slug"]).about(options["question"]), system_actor()
        if options["opt_out"]:
            stopped = counted(services.opt_out(actor=actor, project=project), "job")
            self.stdout.write(f"The project’s texts are not sent to a language model. Cancelled {stopped}.")
            return
        question, instructions = project.question, prompting.read_instructions(options["prompt"], project)
        draft = drafts.current(question, afresh=options["reset"])
        draft = drafts.changed(actor, draft, instructions=instructions, examples=options["examples"])
        if options["reset"] or options["prompt"] or options["examples"] is not None:
            services.save_draft(actor=actor, draft=draft)
        self.note(prompting.notes(question, draft))
        self.note([f"Examples: {', '.join(each.key for each in draft.parsed.examples) or 'none'}."])
        if not options["messages"]:
            self.stdout.write(draft.parsed.instructions)
        elif item := selection.first(question, draft):
            messages = ledger.request_of(draft, question, item)[0].messages
            self.stdout.write("\n\n".join(f"[{each['role']}]\n{each['content']}" for each in messages))
        else:
            raise Refused("There is no item that the model could be asked about.")
