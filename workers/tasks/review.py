"""Fitting the review queue's models, and sampling posts for annotation."""

import random
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.db import transaction

from apps.core.db.expressions import among
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.queries import in_chunks
from apps.jobs import folders
from apps.jobs.running import Outcome, Run
from apps.review.data import languages
from apps.review.data.sampling import sample_posts
from apps.review.marks.queries import Lesson, lessons
from apps.review.models import Account, AccountModel, Group, TopicModel
from apps.review.models.pipeline import REGRESSION_FILE
from apps.review.pipeline import queries, results, split
from workers.tasks import review_marks, review_proposing
from workers.tasks.training import checkpointed

if TYPE_CHECKING:
    from workers.nlp import topics
    from workers.nlp.accounts.features import Seed
    from workers.nlp.contract import Progress

POSTS_PER_CHUNK, ACCOUNTS_PER_CHUNK = 5000, 200
SAMPLES_PER_TOPIC, POSTS_SEARCHED_FOR_SAMPLES = 5, 20_000


def fit_topics(run: Run) -> Outcome:
    languages.require_checked(run.job.project)
    model = TopicModel.objects.filter(job=run.job).first() or _fit_topics(run)
    message = f"Found {counted(len(model.topics), 'topic')} in {counted(model.posts, 'post')}."
    if not (then := run.job.arguments.get("then")):
        return Outcome(f"{message} Pick those that are about trans people and gender.")
    fitted = _fit_accounts(run, model, [_topic_about(then["word"], model)], then["base"], then["settings"])
    return Outcome(f"{message} {fitted.message} {review_proposing.propose(run).message}", fitted.details)


def fit_accounts(run: Run) -> Outcome:
    languages.require_checked(run.job.project)
    arguments = run.job.arguments
    topic_model = TopicModel.objects.get(project=run.job.project, number=arguments["topic_model"])
    chosen = [arguments["topic"], *arguments.get("more_topics", ())]
    return _fit_accounts(run, topic_model, chosen, arguments["base"], arguments["settings"])


def sample(run: Run) -> Outcome:
    from workers.nlp import topics
    from workers.nlp.accounts.features import place

    project = run.job.project
    if run.job.leaves:  # by a run that crashed after saving
        return Outcome(run.job.leaves)
    languages.require_checked(project)
    if (model := queries.account_model(project)) is None:
        raise Refused("There is no account model, whose topic the posts are sampled from.")
    topic_model = topics.Model.load(model.topic_model.folder)
    in_topic: list[int] = []
    strata = [queries.training_posts(project, stratum).only("text") for stratum in queries.STRATA]
    done, total = 0, sum(posts.count() for posts in strata)
    for stratum in strata:
        for posts in in_chunks(stratum, POSTS_PER_CHUNK):
            run.progress(done, total, "Finding the topic's posts")
            inside = place(topic_model, model.topics, [post.text for post in posts]).inside
            in_topic += [post.pk for post, is_inside in zip(posts, inside, strict=True) if is_inside]
            done += len(posts)
    with transaction.atomic():
        message = sample_posts(
            actor=run.job.actor, project=project, in_topic=in_topic, count=run.job.arguments["count"]
        )
        run.saved(message)
    return Outcome(message)


@contextmanager
def _saving(run: Run, model: TopicModel | AccountModel, learned: Sequence[Lesson] = ()) -> Iterator[Path]:
    """A folder for the model's files. If the block ends well, they are stored and the model is saved."""
    erasures = results.erasure_count(model.project)
    with folders.draft() as folder:
        yield folder
        with folders.published(model.stored_as, folder, uncached=[REGRESSION_FILE]), transaction.atomic():
            results.add_model(actor=run.job.actor, model=model, erasures_at_start=erasures, lessons=learned)
            run.saved(f"It had already saved {model}, which is in use.")


def _fit_topics(run: Run) -> TopicModel:
    from workers.nlp import topics

    model = TopicModel(project=run.job.project, job=run.job, key=uuid.uuid4())
    posts = queries.training_posts(run.job.project, Group.LISTED).only("text")
    with checkpointed(run, []) as checkpoint, _saving(run, model) as folder:
        texts = (post.text for chunk in in_chunks(posts, POSTS_PER_CHUNK) for post in chunk)
        fit = topics.fit(
            texts, topics=run.job.arguments["topics"], seed=0, progress=run.progress, checkpoint=checkpoint
        )
        fit.model.save(folder)
        samples = _samples(run, fit.model)
        model.topics = [
            {"id": topic, "words": fit.model.words(topic), "posts": size, "samples": samples[topic]}
            for topic, size in enumerate(fit.sizes)
        ]
        model.coherence, model.posts = [list(point) for point in fit.coherence], fit.posts
    return model


def _samples(run: Run, model: "topics.Model") -> dict[int, list[int]]:
    """Random posts of each topic, by different accounts. The likeliest would make a topic look purer than it is."""
    from workers.nlp.accounts.features import likeliest

    run.progress(0, 0, "Choosing sample posts")
    posts = queries.training_posts(run.job.project, Group.LISTED)
    ids = list(posts.values_list("pk", flat=True))
    chosen = posts.only("text", "account").in_bulk(
        random.Random(0).sample(ids, min(len(ids), POSTS_SEARCHED_FOR_SAMPLES))
    )
    shuffled = random.Random(0).sample(list(chosen.values()), len(chosen))
    by_account = defaultdict[int, dict[int, int]](dict)
    for post, topic in zip(shuffled, likeliest(model.posteriors([post.text for post in shuffled])), strict=True):
        by_account[int(topic)].setdefault(post.account_id, post.pk)
    return defaultdict(list, {topic: list(each.values())[:SAMPLES_PER_TOPIC] for topic, each in by_account.items()})


def _topic_about(word: str, model: TopicModel) -> int:
    ranks = [(topic["words"].index(word), topic["id"]) for topic in model.topics if word in topic["words"]]
    if not ranks:
        raise Refused(f"No topic has “{word}” among its top words. Pick a topic, and train the account model on it.")
    return min(ranks)[1]


def _fit_accounts(run: Run, topic_model: TopicModel, chosen: list[int], base: str, settings: dict[str, Any]) -> Outcome:
    from workers.nlp import topics
    from workers.nlp.accounts import signal, training

    if not (model := AccountModel.objects.filter(job=run.job).first()):
        model = AccountModel(project=run.job.project, job=run.job, key=uuid.uuid4())
        model.topic_model, model.base, model.settings = topic_model, base, settings
        model.topic, model.more_topics = chosen[0], chosen[1:]
        mixture = topics.Model.load(topic_model.folder)
        learned = _lessons(run, mixture, chosen)
        # The checkpoint must outlast the saving of the model, and erasures must be counted before the seeds are read.
        with ExitStack() as outer, _saving(run, model, learned) as folder:
            by_account, test = _seeds(run, {lesson.account_id for lesson in learned})
            seeds, places = list(by_account.values()), {account: at for at, account in enumerate(by_account)}
            taught = [
                signal.TrainingPost(places.get(each.account_id, signal.NO_SEED), each.text, each.is_breach)
                for each in learned
            ]
            inputs = [
                topic_model.key.hex,
                *chosen,
                *([seed.group, seed.texts] for seed in seeds),
                *map(astuple, taught),
            ]
            model.evaluation = training.train(
                seeds,
                test,
                topic_model=mixture,
                chosen=chosen,
                lessons=taught,
                base=base,
                settings=signal.Settings(**settings),
                folder=folder,
                progress=_in_percent(run),
                record_loss=run.record_loss,
                checkpoint=outer.enter_context(checkpointed(run, inputs)),
            )
    details = [*model.evaluation["warnings"], *review_marks.check_models(run, [model])]
    return Outcome(f"Trained {model}, and tested it on accounts that it had not seen.", details)


def _lessons(run: Run, mixture: "topics.Model", chosen: Sequence[int]) -> list[Lesson]:
    """The agreed posts to learn from: those of training accounts, by the split that ignores the comparison list.

    A ticked post outside the topics is left out, since only a post inside them can count against its author.
    """
    from workers.nlp.accounts.features import place

    agreed = lessons(run.job.project)
    authors = Account.objects.filter(among("pk", {each.account_id for each in agreed}), split=Account.Split.TRAIN)
    training = set(authors.values_list("pk", flat=True))
    on_topic = place(mixture, chosen, [each.text for each in agreed]).inside
    return [
        each
        for each, inside in zip(agreed, on_topic, strict=True)
        if each.account_id in training and (inside or not each.is_breach)
    ]


def _in_percent(run: Run) -> "Progress":
    """Report percentages only: a total of accounts or steps would reveal the comparison list's size."""
    return lambda done, total, message: run.progress(100 * done // total if total else 0, 100 if total else 0, message)


def _seeds(run: Run, taught_by: set[int]) -> tuple[dict[int, "Seed"], list["Seed"]]:
    """The training accounts by their ids, and the test accounts."""
    from workers.nlp.accounts.features import Seed

    project, training, test = run.job.project, dict[int, Seed](), list[Seed]()
    splits = split.of_comparison_list(run.job, taught_by)
    for accounts in in_chunks(queries.seeds(project), ACCOUNTS_PER_CHUNK):
        run.progress(0, 0, "Loading accounts")
        for account, follows in zip(accounts, queries.follows_of(accounts), strict=True):
            if not (texts := list(queries.newest_first(account).values_list("text", flat=True))):
                continue
            side = (
                splits.get(account.pk) if account.group == Group.COMPARISON and not account.also_on else account.split
            )
            if side == Account.Split.TRAIN:
                training[account.pk] = Seed(account.group, texts, follows)
            elif side == Account.Split.TEST:
                # Test counts are shown, so an account also on another list counts under that one.
                test.append(Seed(account.also_on or account.group, texts, follows))
    return training, test
