"""Which of a project's several questions a file answers, where it answers one and does not name it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from apps.core.wording import joined
from apps.exchange.importing.cleaning import answers_of
from apps.exchange.importing.options import ImportOptions
from apps.formats.doubts import Choice, Doubt
from apps.formats.format import Misfit
from apps.formats.records import ANSWERS, Answer, FormatError, Record
from apps.projects.models import Project
from apps.questions.label_set import LabelSet
from apps.questions.models import Question

_ROWS_TRIED, _ANSWERS_TRIED = 5000, 500
_MOST = 0.8  # of the labels given. The others may be typos


@dataclass
class _Trial:
    """The file's first answers, read one way."""

    answers: list[Answer] = field(default_factory=list)
    error: FormatError | None = None

    @property
    def is_for_one_kind(self) -> bool:
        """Whether its format holds only one answer for each person, as most tools' do."""
        return Misfit.lies_behind(self.error)


def _trial(path: Path, project: Project, options: ImportOptions) -> _Trial:
    trial = _Trial()
    try:
        with closing(options.read(path, project, Counter(), most_rows=_ROWS_TRIED)) as rows:
            records = (row for row in islice(rows, _ROWS_TRIED) if isinstance(row, Record))
            trial.answers += islice((each for row in records for each in answers_of(row)), _ANSWERS_TRIED)
    except FormatError as error:
        trial.error = error
    return trial


def with_question(path: Path, project: Project, options: ImportOptions) -> ImportOptions:
    """Sets `question` where the file needs one. Raises Doubt unless just one fits."""
    if options.question or not project.has_several_questions:
        return options
    whole = _trial(path, project, options)
    # Beside lines that name their questions, one that does not is taken by its kind, or refused.
    if not whole.is_for_one_kind and (not whole.answers or any(ANSWERS in each for each in whole.answers)):
        return options
    questions = [question for question in project.asked_questions if question.kind.has_own_native_key]
    trials: dict[str, _Trial] = {}  # by kind
    for question in questions:
        if question.kind_name not in trials:
            trials[question.kind_name] = _trial(path, project, replace(options, question=question.key))
    asking = [each for each in questions if isinstance(trials[each.kind_name].error, Doubt)]
    fitting = [each for each in questions if any(each.kind_name in it for it in trials[each.kind_name].answers)]
    fitting = [each for each in fitting or asking if _knows(each, trials[each.kind_name])] or fitting or asking
    if len(fitting) > 1 and not options.ignore_answers:
        raise Doubt(
            f"The file answers one question, and that could be {joined((f'“{each}”' for each in fitting), 'or')}.",
            [Choice(f"It answers “{each}”", {"question": each.key}) for each in fitting],
        )
    # With no answers in it, or none that any question takes, any will do to read it by.
    readable = [each for each in questions if not trials[each.kind_name].error] if whole.is_for_one_kind else []
    return replace(options, question=chosen[0].key) if (chosen := fitting or readable) else options


def _knows(question: Question, trial: _Trial) -> bool:
    labels, given = LabelSet(question), list(_labels_in(question, trial))
    return bool(given) and sum(labels.find(name) is not None for name in given) >= _MOST * len(given)


def _labels_in(question: Question, trial: _Trial) -> Iterator[str]:
    for answer in trial.answers:
        with suppress(KeyError):
            yield from question.kind.labels_in({question.key: answer[question.kind_name]})
