from apps.quality.annotators import urls as annotators
from apps.quality.calibration import urls as calibration
from apps.quality.doubts import urls as doubts
from apps.quality.serving import urls as serving

urlpatterns = [*annotators.urlpatterns, *calibration.urlpatterns, *doubts.urlpatterns, *serving.urlpatterns]
