from apps.analysis.models import FilledAnswer
from apps.exchange.undoing.restoring import MADE_FROM_TEXT

MADE_FROM_TEXT.add(FilledAnswer)
