from apps.corpus.withholding import WITHHOLDING
from apps.review.models import SampledPost

WITHHOLDING.add(SampledPost)
