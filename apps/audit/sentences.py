"""What each event says, after its actor's name. Only the fields named here are ever shown.

`{item}`, `{case}`, `{job}` and `{user}` are looked up, `{field:noun}` counts, and `{field:q}` quotes. No sentence may
hold an answer, a text, an account or a case's outcome.
"""

from dataclasses import dataclass

from apps.audit.models import Event
from apps.projects.models import Project
from apps.projects.presets import Task


@dataclass(frozen=True)
class Kind:
    title: str
    sentences: dict[str, str]
    for_items: bool = True
    for_review: bool = False


KINDS = {
    "labelling": Kind(
        "Labelling",
        {
            "annotation.saved": "answered {item}",
            "item.skipped": "skipped {item}",
            "skips.withdrawn": "brought back {items:skipped item}",
            "rework.done": "looked again at {item}",
        },
    ),
    "discussion": Kind(
        "Flags and comments", {"item.flagged": "flagged {item}", "comment.added": "commented on {item}"}
    ),
    "rulings": Kind(
        "Adjudication",
        {
            "item.settled": "settled {item}",
            "item.discarded": "discarded {item}",
            "item.reopened": "reopened {item}",
            "item.returned": "dismissed the flags on {item}",
            "annotation.sent_back": "sent back an answer on {item}",
        },
    ),
    "seen": Kind("Answers seen", {"answers.seen": "saw the answers on {items:item}"}),
    "quality": Kind(
        "Calibration, gold and doubts",
        {
            "round.started": "started calibration round {round} with {items:item}",
            "round.ended": "ended calibration round {round}",
            "final.withdrawn": "upgraded Doubleread, which withdrew the final that round {round} had made of {item} "
            "from one reading",
            "gold.added": "added {items:item} to gold",
            "gold.marked": "made {item} gold",
            "gold.unmarked": "took {item} out of gold",
            "gold.share_changed": "set the share of gold to {percent}%",
            "doubts.found": "checked {finals:final} with {tagger}, which doubted {doubts}",
            "doubt.dismissed": "dismissed the doubt about {item}",
            "doubt.restored": "restored the doubt about {item}",
        },
    ),
    "taggers": Kind(
        "Taggers and gazetteer",
        {
            "tagger.trained": "made version {version} with the {tagger} tagger",
            "tagger.activated": "made version {version} the active tagger",
            "items.prelabelled": "pre-labelled {items:item} with version {version}",
            "items.ranked": "put {items:item} in a new serving order",
            "gazetteer.changed": "changed the gazetteer",
        },
    ),
    "cases": Kind(
        "Cases",
        {
            "case.proposed": "ran the model that proposed {case}",
            "case.opened": "opened {case}",
            "case.claimed": "took {case}",
            "case.passed": "passed on {case}",
            "case.decided": "decided {case}",
            "case.dismissed": "dismissed {case}",
            "case.appealed": "recorded an appeal in {case}",
        },
        for_items=False,
        for_review=True,
    ),
    "models": Kind(
        "Models",
        {
            "review.split": "split {accounts:account} into training and test",
            "review.fitted": "fitted {model}",
            "review.scoring": "began scoring accounts with {model}",
            "posts.sampled": "sampled {posts:post} for annotation in {into:q}",
        },
        for_items=False,
        for_review=True,
    ),
    "imports": Kind(
        "Imports",
        {
            "upload.kept": "uploaded a file",
            "upload.discarded": "discarded an upload",
            "items.imported": "imported {added:new item} and added to {extended:existing item}",
            "roster.replaced": "replaced the roster with {people:person,people}",
            "review.imported": "imported {rows:row} of the kind {kind:q}",
            "list.extended": "added to the {list} list",
            "list.replaced": "replaced the {list} list",
            "list.emptied": "emptied the {list} list",
        },
        for_review=True,
    ),
    "exports": Kind(
        "Exports and releases",
        {
            "items.exported": "exported items as {format}",
            "gazetteer.exported": "exported the gazetteer",
            "decisions.exported": "exported {rows:row} of decisions as {format}",
            "release.created": "made the release {name:q}",
            "release.downloaded": "downloaded the release {name:q}",
            "audit.exported": "exported the audit log",
        },
        for_review=True,
    ),
    "removals": Kind(
        "Removals",
        {
            "import.undone": "undid {job}",
            "items.removed": "removed {items:item} that came from {job}",
            "release.deleted": "deleted the release {name:q}",
            "item.erased": "erased a sampled post, {item}",
            "account.erased": "erased an account",
            "erasure.asked": "asked for a blocked account to be erased",
            "erasure.withdrawn": "withdrew a request to erase an account",
            "erasure.found-nothing": "asked to erase an account, of which nothing was held",
            "erasure.repeated": "erased again what a restored backup had brought back",
            "posts.expired": "removed {posts:expired post}",
        },
        for_review=True,
    ),
    "jobs": Kind(
        "Jobs",
        {"job.started": "started {job}", "job.retried": "retried {job}", "job.cancelled": "cancelled {job}"},
        for_review=True,
    ),
    "people": Kind(
        "People",
        {
            "invitation.made": "made an invitation for the roles: {roles}",
            "invitation.accepted": "joined with the roles: {roles}",
            "name.claimed": "claimed a name from an imported file, with the work under it",
            "invitation.withdrawn": "withdrew an invitation",
            "roles.changed": "set the roles of {user} to: {roles}",
        },
        for_review=True,
    ),
    "guidelines": Kind(
        "Guidelines and rules",
        {
            "guidelines.changed": "wrote revision {revision} of the guidelines",
            "guidelines.restored": "restored revision {restored} of the guidelines as revision {revision}",
            "guidelines.example_added": "added an example to the guidelines, making revision {revision}",
            "guidelines.examples_corrected": "corrected or took out an example in the guidelines, "
            "making revision {revision}",
            "guidelines.read": "read revision {revision} of the guidelines",
            "rules.changed": "changed the rules, leaving {rules:rule}",
        },
        for_review=True,
    ),
    "labels": Kind(
        "Labels",
        {
            "labels.added": "added the labels {names:q}",
            "labels.ordered": "confirmed the order of the labels: {names:q}",
            "label.described": "changed the description of the label {label:q}",
            "label.moved": "moved the label {label:q}",
            "label.retired": "retired the label {label:q}",
            "label.brought_back": "brought back the label {label:q}",
            "label.rename": "renamed the label {old:q} to {new:q}",
            "label.merge": "merged the label {old:q} into {new:q}",
            "label.undo": "undid the merge of the label {old:q} into {new:q}",
        },
    ),
    "settings": Kind(
        "Settings",
        {
            "project.created": "created the project, with the task {task}",
            "project.changed": "saved the settings: name {name:q}, {readings:reading} on {overlap_percent}% of the "
            "items, {unassisted_percent}% unassisted",
            "project.archived": "archived the project",
            "project.brought_back": "brought the project back from the archive",
            "serving.changed": "changed how items are served",
            "review.changed": "changed the set-up",
        },
        for_review=True,
    ),
}
SENTENCES = {action: sentence for kind in KINDS.values() for action, sentence in kind.sentences.items()}
# An action's other sentence, for an event that has something under this field.
_VARIANTS = {
    "case.decided": ("appeal", "heard the appeal in {case}"),
    "import.undone": ("spared", "undid {job}, but for {spared:item} that someone had worked on"),
}


def sentence_for(event: Event) -> str:
    field, variant = _VARIANTS.get(event.action, ("", ""))
    return variant if event.data.get(field) else SENTENCES[event.action]


def kinds_for(project: Project) -> dict[str, Kind]:
    is_review = project.task == Task.REVIEW
    return {key: kind for key, kind in KINDS.items() if (kind.for_review if is_review else kind.for_items)}
