from apps.exchange.withholding import WITHHOLDING
from apps.review.models import SampledPost

WITHHOLDING.add(SampledPost)
