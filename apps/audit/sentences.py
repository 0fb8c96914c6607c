"""What each event says, after its actor's name. Only the fields named here are ever shown.

`{field:noun}` counts and `{field:q}` quotes. `{item}`, `{job}`, `{user}` and any other field that has a `Lookup` are
ids, and are looked up. No sentence may hold an answer, a text or anything else that a manager may not see.
"""

from dataclasses import dataclass, field
from functools import cache

from apps.audit.models import Event
from apps.core.registry import Registry


@dataclass(frozen=True)
class Category:
    """A choice in the log's filter. Categories with the same key are shown as one."""

    key: str
    title: str
    sentences: dict[str, str]  # by action
    # By action, a field and the sentence to use instead when an event has a value in that field.
    variants: dict[str, tuple[str, str]] = field(default_factory=dict)
    needs_items: bool = False
    task: str = ""  # if only this task's projects have it


ADDED_CATEGORIES = Registry[Category]("audit")
_BUILT_IN = (
    Category(
        "labelling",
        "Labelling",
        {
            "annotation.saved": "answered {item}",
            "item.skipped": "skipped {item}",
            "skips.withdrawn": "brought back {items:skipped item}",
            "rework.done": "looked again at {item}",
        },
        needs_items=True,
    ),
    Category(
        "discussion",
        "Flags and comments",
        {"item.flagged": "flagged {item}", "comment.added": "commented on {item}"},
        needs_items=True,
    ),
    Category(
        "rulings",
        "Adjudication",
        {
            "item.settled": "settled {item}",
            "item.discarded": "discarded {item}",
            "item.reopened": "reopened {item}",
            "item.returned": "dismissed the flags on {item}",
            "annotation.sent_back": "sent back an answer on {item}",
        },
        needs_items=True,
    ),
    Category("seen", "Answers seen", {"answers.seen": "saw the answers on {items:item}"}, needs_items=True),
    Category(
        "quality",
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
        needs_items=True,
    ),
    Category(
        "taggers",
        "Taggers and gazetteer",
        {
            "tagger.trained": "made version {version} with the {tagger} tagger",
            "tagger.activated": "made version {version} the active tagger",
            "items.prelabelled": "pre-labelled {items:item} with version {version}",
            "items.ranked": "put {items:item} in a new serving order",
            "gazetteer.changed": "changed the gazetteer",
        },
        needs_items=True,
    ),
    Category(
        "imports",
        "Imports",
        {
            "upload.kept": "uploaded a file",
            "upload.discarded": "discarded an upload",
            "items.imported": "imported {added:new item} and added to {extended:existing item}",
            "roster.replaced": "replaced the roster with {people:person,people}",
        },
    ),
    Category(
        "exports",
        "Exports and releases",
        {
            "items.exported": "exported items as {format}",
            "gazetteer.exported": "exported the gazetteer",
            "release.created": "made the release {name:q}",
            "release.downloaded": "downloaded the release {name:q}",
            "audit.exported": "exported the audit log",
        },
    ),
    Category(
        "removals",
        "Removals",
        {
            "import.undone": "undid {job}",
            "items.removed": "removed {items:item} that came from {job}",
            "release.deleted": "deleted the release {name:q}",
            "item.erased": "erased a sampled post, {item}",
        },
        variants={"import.undone": ("spared", "undid {job}, but for {spared:item} that someone had worked on")},
    ),
    Category(
        "jobs",
        "Jobs",
        {"job.started": "started {job}", "job.retried": "retried {job}", "job.cancelled": "cancelled {job}"},
    ),
    Category(
        "people",
        "People",
        {
            "invitation.made": "made an invitation for the roles: {roles}",
            "invitation.accepted": "joined with the roles: {roles}",
            "name.claimed": "claimed a name from an imported file, with the work under it",
            "invitation.withdrawn": "withdrew an invitation",
            "roles.changed": "set the roles of {user} to: {roles}",
            "second_factor.required": "required a second factor of moderators",
            "second_factor.made_optional": "made a second factor optional for moderators",
        },
    ),
    Category(
        "guidelines",
        "Guidelines and rules",
        {
            "guidelines.changed": "wrote revision {revision} of the guidelines",
            "guidelines.restored": "restored revision {restored} of the guidelines as revision {revision}",
            "guidelines.example_added": "added an example to the guidelines, making revision {revision}",
            "guidelines.examples_corrected": "corrected or took out an example in the guidelines, "
            "making revision {revision}",
            "guidelines.read": "read revision {revision} of the guidelines",
        },
    ),
    Category(
        "labels",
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
        needs_items=True,
    ),
    Category(
        "settings",
        "Settings",
        {
            "project.created": "created the project, with the task {task}",
            "project.changed": "saved the settings: name {name:q}, {readings:reading} on {overlap_percent}% of the "
            "items, {unassisted_percent}% unassisted",
            "project.archived": "archived the project",
            "project.brought_back": "brought the project back from the archive",
            "serving.changed": "changed how items are served",
        },
    ),
)


def categories() -> list[Category]:
    return [*ADDED_CATEGORIES, *_BUILT_IN]


@cache
def category_by_action() -> dict[str, Category]:
    return {action: category for category in categories() for action in category.sentences}


def sentence_for(event: Event) -> str:
    category = category_by_action()[event.action]
    name, variant = category.variants.get(event.action, ("", ""))
    return variant if event.data.get(name) else category.sentences[event.action]
