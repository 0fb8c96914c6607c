from django.urls import path

from apps.review.api import api
from apps.review.cases.views import case, erasing, export, oversight, queue
from apps.review.context import views as context
from apps.review.engaging import urls as engaging
from apps.review.follow_through import urls as follow_through
from apps.review.marks import views as marks
from apps.review.measures import views as measures
from apps.review.reports import urls as reports
from apps.review.setup import posts
from apps.review.setup import views as setup

urlpatterns = [
    path("p/<slug:slug>/setup/", setup.data, name="setup-data"),
    path("p/<slug:slug>/setup/empty/", setup.empty, name="setup-empty"),
    path("p/<slug:slug>/setup/uploads/<int:upload_id>/", posts.preview, name="setup-preview"),
    path("p/<slug:slug>/setup/uploads/<int:upload_id>/discard/", posts.discard, name="setup-discard"),
    path("p/<slug:slug>/setup/imports/<int:job_id>/undo/", posts.undo_import, name="setup-undo"),
    path("p/<slug:slug>/setup/keeping/", setup.retention, name="setup-keeping"),
    path("p/<slug:slug>/setup/topics/", setup.topics, name="setup-topics"),
    path("p/<slug:slug>/setup/fit/", setup.fit, name="setup-fit"),
    path("p/<slug:slug>/setup/evaluation/", setup.evaluation, name="setup-evaluation"),
    path("p/<slug:slug>/setup/propose/", setup.propose, name="setup-propose"),
    path("p/<slug:slug>/setup/rhetoric/", setup.rhetoric, name="setup-rhetoric"),
    path("p/<slug:slug>/setup/rhetoric/link/", setup.link, name="setup-link"),
    path("p/<slug:slug>/cases/", queue.queue, name="review-queue"),
    path("p/<slug:slug>/cases/closed/", queue.closed, name="cases-closed"),
    path("p/<slug:slug>/cases/next/", queue.take_next, name="case-next"),
    path("p/<slug:slug>/cases/open/", queue.open_by_hand, name="case-open"),
    path("p/<slug:slug>/cases/dismiss/", queue.dismiss, name="cases-dismiss"),
    path("p/<slug:slug>/cases/<int:case_id>/", case.show, name="case"),
    path("p/<slug:slug>/cases/<int:case_id>/posts/", context.posts, name="case-posts"),
    path("p/<slug:slug>/cases/<int:case_id>/context/", context.progress, name="case-context"),
    path("p/<slug:slug>/cases/<int:case_id>/context/fetch/", context.fetch, name="case-context-fetch"),
    path("p/<slug:slug>/cases/<int:case_id>/claim/", case.claim, name="case-claim"),
    path("p/<slug:slug>/cases/<int:case_id>/pass/", case.pass_on, name="case-pass"),
    path("p/<slug:slug>/cases/<int:case_id>/decide/", case.decide, name="case-decide"),
    path("p/<slug:slug>/cases/<int:case_id>/appeal/", case.appeal, name="case-appeal"),
    path("p/<slug:slug>/cases/<int:case_id>/hear/", case.hear, name="case-hear"),
    path("p/<slug:slug>/cases/<int:case_id>/interim/", measures.impose, name="case-interim"),
    path("p/<slug:slug>/cases/<int:case_id>/interim/withdraw/", measures.withdraw, name="case-interim-withdraw"),
    path("p/<slug:slug>/cases/<int:case_id>/discuss/", measures.write, name="case-discuss"),
    path("p/<slug:slug>/cases/<int:case_id>/settle/", measures.settle, name="case-settle"),
    path("p/<slug:slug>/cases/<int:case_id>/third/", measures.call_third, name="case-third"),
    path("p/<slug:slug>/cases/<int:case_id>/again/", case.look_again, name="case-again"),
    path("p/<slug:slug>/cases/<int:case_id>/erase/", erasing.from_case, name="case-erase"),
    path("p/<slug:slug>/cases/<int:case_id>/mark/", marks.mark, name="case-mark"),
    path("p/<slug:slug>/opinions/", marks.opinions, name="opinions"),
    path("p/<slug:slug>/opinions/give/", marks.give_opinion, name="opinion-give"),
    path("p/<slug:slug>/opinions/withdraw/", marks.withdraw_opinion, name="opinion-withdraw"),
    path("p/<slug:slug>/rules/teaching/", marks.choose_rules, name="rules-teaching"),
    path("p/<slug:slug>/setup/check/", marks.check, name="marks-check"),
    path("p/<slug:slug>/oversight/", oversight.report, name="oversight"),
    path("p/<slug:slug>/oversight/export/", export.lists, name="decisions-export"),
    path("p/<slug:slug>/oversight/erase/", erasing.by_name, name="account-erase"),
    path("p/<slug:slug>/rules/", oversight.rules, name="rules"),
    path("p/<slug:slug>/rules/measures/", measures.measures, name="measures"),
    path("p/<slug:slug>/oversight/export/erased/", export.erased, name="erased-measures"),
    *engaging.urlpatterns,
    *reports.urlpatterns,
    *follow_through.urlpatterns,
    *api.urls(),
]
