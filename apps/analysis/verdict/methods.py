"""What a methods paragraph says of a tagger's alt-test."""

from apps.analysis.statistics.alt_test import FALSE_DISCOVERY_RATE
from apps.analysis.verdict.judging import DEFAULT_EPSILON, Judging
from apps.core.wording import counted
from apps.taggers.sources import Source


def methods_sentences(source: Source, epsilon: float = DEFAULT_EPSILON) -> str:
    """Empty while the test cannot say. It names no person."""
    verdict = Judging(source.question).verdict(source, epsilon)
    test, evidence = verdict.test, verdict.evidence
    if not test or not evidence.scores:
        return ""
    said = [
        f"We compared {source.name} with {counted(len(test.people), 'annotator')} by the alternative annotator test "
        f"(Calderon, Reichart and Dror 2025; ε = {epsilon:g}, Benjamini-Yekutieli correction at "
        f"{FALSE_DISCOVERY_RATE}), on {counted(evidence.items, 'item')} that two or more people read without a "
        f"pre-label, scoring by {evidence.scores.measure.definition}.",
        f"It {'passed' if test.passed else 'did not pass'}, with a winning rate of {test.winning_rate:.2f} and an "
        f"advantage probability of {test.advantage_probability:.2f}.",
    ]
    if evidence.abstentions:
        said.append(f"Its {counted(evidence.abstentions, 'abstention')} counted against it.")
    if verdict.tries > 1:
        said.append(f"It was one of {verdict.tries} taggers or prompts tried, for which the test was not corrected.")
    return " ".join(said)
