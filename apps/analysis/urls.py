from django.urls import path

from apps.analysis import views
from apps.analysis.estimate import views as estimate
from apps.analysis.spec import Analysis
from apps.analysis.verdict import views as verdict

urlpatterns = [
    path("p/<slug:slug>/analyses/", views.analysis, {"which": Analysis.RATE}, name="analyses"),
    path("p/<slug:slug>/analyses/number/", views.analysis, {"which": Analysis.NUMBER}, name="analyses-number"),
    path("p/<slug:slug>/analyses/errors/", views.analysis, {"which": Analysis.ERRORS}, name="analyses-errors"),
    path("p/<slug:slug>/analyses/estimate/", estimate.estimate, name="estimate"),
    path("p/<slug:slug>/analyses/estimate/sample/", estimate.ask, name="estimate-sample"),
    path("p/<slug:slug>/analyses/estimate/stop/", estimate.stop, name="estimate-stop"),
    path("p/<slug:slug>/analyses/estimate/fill/", estimate.fill, name="estimate-fill"),
    path("p/<slug:slug>/taggers/verdict/", verdict.verdict, name="verdict"),
    path("p/<slug:slug>/taggers/verdict/items/", verdict.items, name="verdict-items"),
    path("p/<slug:slug>/taggers/verdict/fill/", verdict.fill, name="verdict-fill"),
]
