"""Starting the pipeline's jobs. What the data cannot support is refused here, before anything is queued."""

from collections.abc import Mapping, Sequence
from typing import Any

from apps.core.errors import Refused
from apps.core.wording import counted, joined
from apps.jobs import services as jobs
from apps.jobs.models import Job, Queue
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.data import languages
from apps.review.models import Group, Setup, TopicModel
from apps.review.pipeline import queries, split
from apps.taggers.catalogue import BERT, MINILM, SEED, Setting
from apps.taggers.services import resolve_base

FEWEST_ACCOUNTS = 10  # per list, so that each has a test account
FEWEST_POSTS_FOR_TOPICS = 50
FEWEST_POSTS_IN_TOPIC = 10
MOST_TOPICS = 200
_ENOUGH = "Fifty accounts per list, with ten posts each, are enough to run."

BASES = (BERT, MINILM)  # the first is the paper's, and the default
# Of the signal classifier's training. A default of None means automatic.
_SETTINGS = {
    "epochs": Setting("Epochs", None, "4, and more for a small corpus.", bounds=(1, 1000)),
    "batch_size": Setting("Batch size", None, "32, and less for a small corpus.", bounds=(1, 4096)),
    "learning_rate": Setting(
        "Learning rate", None, "2e-5, and more for a small model or corpus.", number=float, bounds=(1e-08, 1)
    ),
    "max_posts": Setting("Most training posts", 20_000, "Beyond it, a random sample is taken.", bounds=(20, 10**8)),
    "folds": Setting("Folds", 3, "Of the cross-fitting. Each costs one more training.", bounds=(2, 10)),
    "seed": SEED,
}


def start_topics(
    *, actor: User, project: Project, topics: int | None = None, then: dict[str, Any] | None = None, send: bool = True
) -> Job:
    """Without `topics`, their number is chosen by coherence.

    `then` is for the synthetic demo, where nobody is there to pick: given {"word", "base", "settings"}, the same job
    goes on to fit the topic in which that word ranks highest, and to propose.
    """
    _require_startable(actor, project)
    if topics is not None and not 2 <= topics <= MOST_TOPICS:
        raise Refused(f"The number of topics must be from 2 to {MOST_TOPICS}, not {topics:,}.")
    arguments: dict[str, Any] = {"topics": topics}
    if then:
        arguments["then"] = {"word": then["word"], **_training_arguments(actor, then.get("base"), then.get("settings"))}
        _require_lists(project)
    _require_accounts(project, [Group.LISTED], "Finding topics")
    split.assign(actor=actor, project=project, strata=queries.STRATA if then else [Group.LISTED])
    if (posts := queries.training_posts(project, Group.LISTED).count()) < FEWEST_POSTS_FOR_TOPICS:
        raise Refused(
            f"Finding topics needs at least {FEWEST_POSTS_FOR_TOPICS} posts by listed accounts, not counting the "
            f"tenth of them that is kept for testing, and there are {posts}. {_ENOUGH}"
        )
    title = "Find topics, train the account model and propose" if then else "Find topics"
    return _start(actor, project, "topics", title, arguments, send)


def start_fit(
    *,
    actor: User,
    project: Project,
    topics: Sequence[int],
    base: str | None = None,
    settings: Mapping[str, Any] | None = None,
    send: bool = True,
) -> Job:
    _require_startable(actor, project)
    training = _training_arguments(actor, base, settings)
    model, topics = queries.topic_model(project), sorted(set(topics))
    if model is None:
        raise Refused("There are no topics yet. Find topics first, then pick from their words.")
    _require_topics(model, topics)
    _require_lists(project)
    split.assign(actor=actor, project=project)
    # The job names its topic model, since a topic's number means nothing in a later one.
    arguments = {"topic_model": model.number, "topic": topics[0], "more_topics": topics[1:], **training}
    return _start(actor, project, "fit", f"Train the account model on {topics_in_words(topics)}", arguments, send)


def topics_in_words(topics: Sequence[int]) -> str:
    return f"{'topic' if len(topics) == 1 else 'topics'} {joined(map(str, topics))}"


def start_proposing(*, actor: User, project: Project, send: bool = True) -> Job:
    _require_startable(actor, project)
    if not (queries.account_model(project) or queries.rhetoric_classifier(project)):
        raise Refused(
            "There is no model to propose with yet. Find topics and train the account model, "
            "or link a rhetoric project that has a trained classifier."
        )
    return _start(actor, project, "propose", "Propose accounts for review", {}, send)


def start_sampling(*, actor: User, project: Project, count: int, send: bool = True) -> Job:
    _require_startable(actor, project)
    if queries.account_model(project) is None:
        raise Refused("Posts are sampled from the account model's topic. Pick a topic and train that model first.")
    split.assign(actor=actor, project=project)
    return _start(actor, project, "sample", f"Sample {counted(count, 'post')} for annotation", {"count": count}, send)


def _require_startable(actor: User, project: Project) -> None:
    require_review(actor, project, Role.MANAGER)
    languages.require_checked(project)


def _start(actor: User, project: Project, name: str, title: str, arguments: dict[str, Any], send: bool) -> Job:
    return jobs.start(
        actor=actor, project=project, name=name, title=title, queue=Queue.MODELS, arguments=arguments, send=send
    )


def _training_arguments(actor: User, base: str | None, settings: Mapping[str, Any] | None) -> dict[str, Any]:
    base, given = resolve_base(actor, base) if base else BASES[0], settings or {}
    if unknown := given.keys() - _SETTINGS.keys():
        raise Refused(f"The account model has no setting “{min(unknown)}”. It has: {', '.join(_SETTINGS)}.")
    parsed = {key: each.parse(key, given[key]) if key in given else each.default for key, each in _SETTINGS.items()}
    return {"base": base, "settings": parsed}


def short_lists(project: Project, groups: Sequence[str] = (Group.LISTED, Group.CONTROL)) -> dict[str, int]:
    """Those with too few accounts that have posts. The comparison list is never counted."""
    counts = {group: queries.accounts_with_posts(project, group).count() for group in groups}
    return {group: count for group, count in counts.items() if count < FEWEST_ACCOUNTS}


def _require_accounts(project: Project, groups: Sequence[str], step: str) -> None:
    if short := short_lists(project, groups):
        wanted = " and ".join(f"{FEWEST_ACCOUNTS} {group}" for group in groups)
        held = " and ".join(f"{count} {group}" for group, count in short.items())
        raise Refused(
            f"{step} needs the posts of at least {wanted} accounts, and has those of {held} accounts. {_ENOUGH}"
        )


def _require_lists(project: Project) -> None:
    _require_accounts(project, [Group.LISTED, Group.CONTROL], "The account model")
    if not Setup.of(project).comparison_given_at:
        raise Refused("The account model needs a comparison list. Import one, with its accounts' posts.")


def _require_topics(model: TopicModel, topics: Sequence[int]) -> None:
    sizes = {each["id"]: each["posts"] for each in model.topics}
    if not topics:
        raise Refused("Pick at least one topic.")
    if unknown := set(topics) - sizes.keys():
        raise Refused(f"There is no topic {min(unknown)}. The topics are numbered from {min(sizes)} to {max(sizes)}.")
    if (posts := sum(sizes[topic] for topic in topics)) < FEWEST_POSTS_IN_TOPIC:
        raise Refused(
            f"Training needs at least {FEWEST_POSTS_IN_TOPIC} posts, and finds {posts} in {topics_in_words(topics)}. "
            "Pick more topics or a larger one, or import more posts."
        )
