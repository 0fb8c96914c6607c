from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.urls import path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView

from apps.api.resources import (
    embeddings,
    estimates,
    files,
    gazetteer,
    items,
    jobs,
    labelling,
    markings,
    predictions,
    projects,
    prompts,
    questions,
    settlements,
    taggers,
    verdicts,
)

_RESOURCES = (
    projects,
    prompts,
    questions,
    items,
    labelling,
    settlements,
    jobs,
    taggers,
    embeddings,
    predictions,
    verdicts,
    estimates,
    gazetteer,
    files,
    markings,
)
# Swagger UI's stylesheet embeds its icons.
reference = csp_update({"img-src": ["data:"]})(TemplateView.as_view(template_name="api/docs.html"))

urlpatterns = [
    path("api/v1/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/v1/docs/", login_not_required(reference), name="api-docs"),
    *(url for module in _RESOURCES for url in module.api.urls()),
]
