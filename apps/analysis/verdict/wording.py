"""A verdict in sentences, the same on the page, in the terminal and in the API."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from apps.analysis.independence import why_not_fillable
from apps.analysis.statistics.alt_test import FALSE_DISCOVERY_RATE, FEWEST_ITEMS, AltTest, alt_test, growth_needed
from apps.analysis.verdict.judging import EPSILONS, Verdict
from apps.core.wording import counted, joined, percent, signed
from apps.corpus.models import Item
from apps.corpus.queries import state_counts

MANY_TRIES = 3
_ADVISED_PEOPLE = 3
_RELIABLE = 0.667  # the alpha from which Krippendorff allows tentative conclusions
_PEOPLE = "person,people"
_LEFT_OUT = {
    "assisted": "read with a pre-label on screen",
    "read_once": "with only one unassisted reading",
    "discarded": "discarded",
    "served_by_uncertainty": "served because a tagger was unsure, and so harder than most",
    "outside_unassisted_share": "outside the unassisted share, where the hard ones lacked a pre-label",
    "taught": "that it learned from, or that its prompt shows",
    "not_answered": "that it has not answered",
    "skewed": "that it answered, but that are not typical of the rest",
}


def overall(verdicts: Sequence[Verdict]) -> str:
    """Of several taggers."""
    tested, at = [each for each in verdicts if each.test], f"ε = {verdicts[0].epsilon:g}"
    if not tested:
        return f"None of the {len(verdicts)} taggers can be judged yet."
    passed = [each.source.name for each in tested if each.test and each.test.passed]
    waiting = f" {len(verdicts) - len(tested)} cannot be judged yet." if len(tested) < len(verdicts) else ""
    if not passed:
        return f"At {at}, no tagger has shown that it may stand in for a person.{waiting}"
    return f"At {at}, {len(passed)} of {len(verdicts)} taggers may stand in for a person: {joined(passed)}.{waiting}"


def sentence(verdict: Verdict) -> str:
    name, test = verdict.source.name, verdict.test
    if not test:
        return verdict.evidence.obstacle or f"The alt-test cannot judge {name} yet. {reason(verdict)}"
    held = (
        f"at ε = {verdict.epsilon:g} it held its own against {test.rejected} of "
        f"{counted(len(test.people), _PEOPLE)} on {counted(verdict.evidence.items, 'item')}"
    )
    if test.passed:
        return f"{name} may stand in for one of these people. It passed the alt-test: {held}."
    failed = f"{name} has not shown that it may stand in for a person: {held}, and it takes half of them to pass."
    return f"{failed} {_outlook(verdict, test)}"


def _outlook(verdict: Verdict, test: AltTest) -> str:
    if not (growth := growth_needed(test, verdict.epsilon)):
        return "More items like these are unlikely to change that."
    more = math.ceil(verdict.evidence.items * (growth - 1))
    more = round(more, 2 - len(str(more)))
    return (
        f"If further items went like these, it would take about {counted(more, 'more item')}. Settle on a number "
        "first, since a tagger that is tested again and again can pass by chance."
    )


def gap(verdict: Verdict) -> str:
    """Between its agreement with people and their own."""
    scores = verdict.evidence.scores
    if not scores or not scores.difference.ci:
        return ""
    measure, (low, high) = scores.measure, scores.difference.ci
    if low == high == 0:
        return "It agrees with people as well as they agree with each other."
    scale, digits, unit = (100, 1, " points") if measure.is_share else (1, 2, "")
    value, start, end = (signed(scale * each, digits) for each in (scores.difference.value or 0, low, high))
    figure = f"{value}{unit}" + (f" ({start} to {end})" if low < high else "")
    if low <= 0 <= high:
        return f"Its agreement with people is not clearly different from their own: {figure}."
    how = "better" if (low > 0) != measure.is_distance else "less well"
    return f"It agrees with people {how} than they agree with each other: {figure}{' in RMSE' * measure.is_distance}."


def reason(verdict: Verdict) -> str:
    """Why there is no test, and what it needs."""
    evidence, left_out = verdict.evidence, verdict.evidence.left_out
    if verdict.test or evidence.obstacle:
        return evidence.obstacle
    missing = left_out["taught"] + left_out["not_answered"]
    if skew := evidence.skew:
        return (
            f"People all agree on {percent(skew.on_answered, 0)} of the {counted(left_out['skewed'], 'item')} that it "
            f"could be judged on, but on {percent(skew.on_the_rest, 0)} of the rest, so a verdict would be skewed. "
            f"{remedy(verdict)}"
        )
    needs = f"It needs someone with {FEWEST_ITEMS} items that the tagger answered and two people read unassisted"
    if scores := evidence.scores:
        ready = np.sort(scores.wins.items)[::-1]
        each = FEWEST_ITEMS * _ADVISED_PEOPLE - int(ready[:_ADVISED_PEOPLE].sum())
        said = [
            f"{needs}. The most that anyone has is {ready[0]}, which is {FEWEST_ITEMS - ready[0]} short.",
            f"For the three people that the test’s authors advise, it takes {counted(each, 'more reading')}.",
        ]
    else:
        said = [f"{needs}, and there is no such item yet."]
    if left_out["read_once"]:
        said.append(f"{counted(left_out['read_once'], 'item lacks,items lack')} only a second unassisted reading.")
    if missing:
        said.append(remedy(verdict))
    return " ".join(filter(None, said))


def remedy(verdict: Verdict) -> str:
    """What would bring in the items that people read and the tagger has no independent answer on."""
    evidence = verdict.evidence
    if not verdict.source.version and (missing := evidence.left_out["not_answered"]):
        return f"Import its answers on the {counted(missing, 'item')} that two people read and it has not answered."
    if not evidence.fillable:
        return ""
    lacking = f"Run it on the {counted(evidence.fillable, 'item')} that two people read and it has"
    if evidence.fillable > evidence.left_out["not_answered"]:
        return f"{lacking} learned from or not answered, each with a copy that did not learn from it."
    if why_not_fillable(verdict.source):
        return f"{lacking} not answered, under Taggers › Prompt, which shows the cost first."
    return f"{lacking} not answered."


def left_out(verdict: Verdict) -> list[str]:
    counts = verdict.evidence.left_out
    return [f"{counted(counts[why], 'item')} {words}" for why, words in _LEFT_OUT.items() if counts[why]]


def warnings(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """What could make a pass meaningless, and so belongs beside the first sentence."""
    if (tries := verdicts[0].tries) >= MANY_TRIES:
        yield (
            f"{tries} taggers or prompts have been tried on these items, and the best of many can pass by chance. "
            "Choose one, then confirm it on items that played no part in the choice."
        )
    for verdict in verdicts:
        scores = verdict.evidence.scores if verdict.test and verdict.test.passed else None
        if scores and (constant := alt_test(scores.commonest_wins, verdict.epsilon)) and constant.passed:
            yield (
                f"Always answering {verdict.source.question.kind.describe_briefly(scores.commonest)} would pass too, "
                "so passing says little here. Read where a tagger differs on the other answers."
            )
            return


def cautions(verdict: Verdict) -> Iterator[str]:
    test, evidence, scores = verdict.test, verdict.evidence, verdict.evidence.scores
    if not test or not scores:
        return
    if test.passed and verdict.tries >= MANY_TRIES:
        outcome = "still passes" if test.passes_as_best_of(verdict.tries) else "does not pass"
        yield f"With the level of {FALSE_DISCOVERY_RATE} divided among the {verdict.tries} tries, it {outcome}."
    if len(test.people) < _ADVISED_PEOPLE:
        yield _few_people(len(test.people), len(scores.people))
    if skipped := len(scores.people) - len(test.people):
        yield (
            f"{counted(skipped, 'person has,people have')} fewer than {FEWEST_ITEMS} such items, and so no test of "
            "their own. Their answers still score the others."
        )
    alpha = verdict.alphas.among_people.value if verdict.alphas else None
    if test.passed and alpha is not None and alpha < _RELIABLE:
        yield (
            f"The people’s own alpha is only {alpha:.2f}. Passing means that it does about as well as they do, and not "
            "that its labels are reliable."
        )
    if (unread := state_counts(verdict.source.question.project)[Item.State.NEW]) > evidence.items / 10:
        yield (
            f"Nobody has read {counted(unread, 'item')}. The verdict holds for those only if the ones that were read "
            "are like them, which the start of a sorted file is not."
        )
    if evidence.abstentions:
        yield (
            f"It abstained on {counted(evidence.abstentions, 'item')}. Each counts as a loss, and in its agreement "
            "with people as the worst answer that there could be."
        )
    if verdict.epsilon > max(EPSILONS):
        yield f"ε = {verdict.epsilon:g} is more lenient than the {max(EPSILONS)} that the authors advise for experts."


def _few_people(tested: int, everyone: int) -> str:
    advice = "The test’s authors advise three people or more."
    if tested == 1:
        return f"{advice} Only one has enough items, so this is a verdict against that person alone."
    if everyone > tested:
        return f"{advice} With two, holding its own against either is enough to pass."
    return (
        f"{advice} With two, each is scored against the other alone, so nothing shows who is right where they differ, "
        "and holding its own against either is enough to pass."
    )
