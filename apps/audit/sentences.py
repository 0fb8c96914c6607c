"""What each event says, after its actor's name. Only the fields named here are ever shown.

`{field:noun}` counts and `{field:q}` quotes. `{item}`, `{job}`, `{user}` and any other field that has a `Lookup` are
ids, and are looked up. No sentence may hold an answer, a text or anything else that a manager may not see.
"""

from functools import cache
from typing import NamedTuple

from apps.audit.models import Event
from apps.core.registry import Registry


class Either(NamedTuple):
    """Two sentences for one action, chosen by whether the event has a value in `field`."""

    field: str
    if_set: str
    otherwise: str


def _of_a_question(sentence: str) -> Either:
    return Either("question", sentence + ", in the question {question:q}", sentence)


# By the key and title of a category in the log's filter, and then by action.
Sentences = dict[tuple[str, str], dict[str, str | Either]]

TASK_SENTENCES = Registry[tuple[str, Sentences]]("audit")  # a task, and the events that only its projects have
ABOUT_ITEMS: Sentences = {
    ("labelling", "Labelling"): {
        "annotation.saved": "answered {item}",
        "retest.saved": "answered {item} again, as a retest",
        "item.shown": "was shown {item}, which counts towards their daily limit",
        "item.skipped": "skipped {item}",
        "skips.withdrawn": "brought back {items:skipped item}",
        "rework.done": "looked again at {item}",
    },
    ("discussion", "Flags and comments"): {"item.flagged": "flagged {item}", "comment.added": "commented on {item}"},
    ("rulings", "Adjudication"): {
        "item.settled": "settled {item}",
        "item.discarded": "discarded {item}",
        "item.reopened": "reopened {item}",
        "item.returned": "dismissed the flags on {item}",
        "disputes.settled": "had {items:dispute} settled by the {rule} rule, in settlement {number}",
        "settlement.withdrawn": "withdrew {items:final} of settlement {number}",
        "settlement.undone": "undid settlement {number}",
        "annotation.sent_back": "sent back an answer on {item}",
    },
    ("seen", "Answers seen"): {
        "answers.seen": "saw the answers on {items:item}",
        "prediction.seen": "saw a tagger’s answer on {item}",
    },
    ("quality", "Calibration, gold and doubts"): {
        "round.started": "started calibration round {round} with {items:item}",
        "round.ended": "ended calibration round {round}",
        "final.withdrawn": "upgraded Doubleread, which withdrew the final that round {round} had made of {item} "
        "from one reading",
        "gold.added": "added {items:item} to gold",
        "gold.marked": "made {item} gold",
        "gold.unmarked": "took {item} out of gold",
        "gold.share_changed": "set the share of gold to {percent}%",
        "sample.asked": "asked for a random sample of {items:item}",
        "sample.stopped": "stopped serving the random sample",
        "doubts.found": "checked {finals:final} with {tagger}, which doubted {doubts}",
        "doubt.dismissed": "dismissed the doubt about {item}",
        "doubt.restored": "restored the doubt about {item}",
    },
    ("taggers", "Taggers and gazetteer"): {
        "tagger.trained": "made version {version} with the {tagger} tagger",
        "llm.opted_in": "allowed the project’s texts to be sent to the language model at {host}",
        "llm.opted_out": "stopped the project’s texts from being sent to a language model",
        "prompt.saved": "saved the prompt and its model for the question {question:q}",
        "tagger.activated": "made version {version} the active tagger",
        "tagger.refitted": "left the learner to refit itself, which made version {version}. Its other refits within "
        "the hour are not listed",
        "refitting.changed": Either(
            "is_on", "had version {version} refitted as finals arrive", "stopped refitting at version {version}"
        ),
        "items.prelabelled": "pre-labelled {items:item} with version {version}",
        "items.tagged": "tagged {items:item} with version {version}, not as pre-labels",
        "items.abstained": "got no valid answer from version {version} on {items:item}",
        "items.filled": "tagged {items:item} to judge version {version} by",
        "predictions.put": "stored {predictions:prediction} of {tagger:q}",
        "predictions.deleted": "deleted {predictions:prediction} of {tagger:q}",
        "prelabels.automatic": "left the choice of pre-labels automatic",
        "prelabels.nobody": "chose to show no pre-labels",
        "prelabels.tagger": "chose to show only the pre-labels of {tagger:q}",
        "items.ranked": "put {items:item} in a new serving order",
        "gazetteer.changed": "changed the gazetteer",
    },
    ("questions", "Questions"): {
        "question.added": "added the question {question:q}",
        "question.changed": "changed the question {question:q}",
        "question.retired": "retired the question {question:q}",
        "question.brought_back": "brought back the question {question:q}",
        "question.deleted": "deleted the question {question:q}",
        "questions.ordered": "put the questions in the order {keys:q}",
    },
    ("labels", "Labels"): {
        "labels.added": _of_a_question("added the labels {names:q}"),
        "labels.ordered": _of_a_question("confirmed the order of the labels: {names:q}"),
        "label.described": _of_a_question("changed the description of the label {label:q}"),
        "label.moved": _of_a_question("moved the label {label:q}"),
        "label.retired": _of_a_question("retired the label {label:q}"),
        "label.brought_back": _of_a_question("brought back the label {label:q}"),
        "label.rename": _of_a_question("renamed the label {old:q} to {new:q}"),
        "label.merge": _of_a_question("merged the label {old:q} into {new:q}"),
        "label.undo": _of_a_question("undid the merge of the label {old:q} into {new:q}"),
    },
}
ABOUT_ANY_PROJECT: Sentences = {
    ("imports", "Imports"): {
        "upload.kept": "uploaded a file",
        "upload.discarded": "discarded an upload",
        "mapping.forgotten": "had the project forget how its files’ columns are read",
        "items.imported": "imported {added:new item} and updated {extended:existing item}",
        "traits.imported": "imported the traits of {raters:rater}",
        "model.marked": "marked the imported annotator {name:q} as a model",
        "model.unmarked": "undid marking {name:q} as a model",
        "answers.set_aside": "turned {answers:answer} into predictions, in {job}",
        "answers.brought_back": "made {answers:answer} count as annotations again, in {job}",
        "roster.replaced": "replaced the roster with {people:person,people}",
    },
    ("exports", "Exports and releases"): {
        "items.exported": "exported items as {format}",
        "traits.shared": "included the traits {names:q} of {raters:rater} in {where}",
        "gazetteer.exported": "exported the gazetteer",
        "release.created": "made the release {name:q}",
        "release.downloaded": "downloaded the release {name:q}",
        "audit.exported": "exported the audit log",
    },
    ("removals", "Removals"): {
        "import.undone": Either(
            "spared", "undid {job}, but for {spared:item} that someone had worked on", "undid {job}"
        ),
        "items.removed": "removed {items:item} that came from {job}",
        "release.deleted": "deleted the release {name:q}",
        "item.erased": "erased a sampled post, {item}",
    },
    ("jobs", "Jobs"): {
        "job.started": "started {job}",
        "job.retried": "retried {job}",
        "job.cancelled": "cancelled {job}",
    },
    ("people", "People"): {
        "invitation.made": "made an invitation for the roles: {roles}",
        "invitation.accepted": "joined with the roles: {roles}",
        "name.claimed": "claimed a name from an imported file, with the work under it",
        "invitation.withdrawn": "withdrew an invitation",
        "roles.changed": "set the roles of {user} to: {roles}",
        "second_factor.required": "required a second factor of moderators",
        "second_factor.made_optional": "made a second factor optional for moderators",
    },
    ("guidelines", "Guidelines and rules"): {
        "guidelines.changed": "wrote revision {revision} of the guidelines",
        "guidelines.restored": "restored revision {restored} of the guidelines as revision {revision}",
        "guidelines.example_added": "added an example to the guidelines, making revision {revision}",
        "guidelines.examples_corrected": "corrected or took out an example in the guidelines, "
        "making revision {revision}",
        "guidelines.read": "read revision {revision} of the guidelines",
    },
    ("settings", "Settings"): {
        "project.created": "created the project, with the task {task}",
        "project.changed": "saved the settings: name {name:q}, {readings:reading} on {overlap_percent}% of the "
        "items, {unassisted_percent}% unassisted",
        "project.archived": "archived the project",
        "project.brought_back": "brought the project back from the archive",
        "serving.changed": "changed how items are served",
    },
}


@cache
def by_action() -> dict[str, tuple[str, str | Either]]:
    """Each action's category key and sentence."""
    return {
        action: (key, sentence)
        for table in (ABOUT_ITEMS, ABOUT_ANY_PROJECT, *dict(TASK_SENTENCES).values())
        for (key, _), sentences in table.items()
        for action, sentence in sentences.items()
    }


def sentence_for(event: Event) -> str:
    _, sentence = by_action()[event.action]
    if isinstance(sentence, Either):
        return sentence.if_set if event.data.get(sentence.field) else sentence.otherwise
    return sentence
