from apps.review.cases import urls as cases
from apps.review.setup import urls as setup

urlpatterns = [*setup.urlpatterns, *cases.urlpatterns]
