from django.urls import path

from apps.quality.annotators import views as annotators
from apps.quality.calibration import views as calibration
from apps.quality.doubts import views as doubts
from apps.quality.serving import views as serving

urlpatterns = [
    path("p/<slug:slug>/annotators/", annotators.everyone, name="annotators"),
    path("p/<slug:slug>/annotators/<int:user_id>/", annotators.person, name="annotators-person"),
    path("p/<slug:slug>/adjudicate/<int:item_id>/likely/", annotators.likely_label, name="likely-label"),
    path("p/<slug:slug>/calibration/", calibration.rounds, name="calibration"),
    path("p/<slug:slug>/calibration/start/", calibration.start, name="calibration-start"),
    path("p/<slug:slug>/calibration/<int:round_number>/", calibration.side_by_side, name="calibration-round"),
    path("p/<slug:slug>/calibration/<int:round_number>/end/", calibration.end, name="calibration-end"),
    path("p/<slug:slug>/doubts/", doubts.doubts, name="doubts"),
    path("p/<slug:slug>/doubts/search/", doubts.search, name="doubts-search"),
    path("p/<slug:slug>/doubts/<int:item_id>/dismiss/", doubts.dismiss, name="doubts-dismiss"),
    path("p/<slug:slug>/doubts/<int:item_id>/accept/", doubts.accept, name="doubts-accept"),
    path("p/<slug:slug>/serving/", serving.serving, name="serving"),
    path("p/<slug:slug>/gold/", serving.gold_items, name="gold"),
    path("p/<slug:slug>/gold/add/", serving.add_gold, name="gold-add"),
    path("p/<slug:slug>/gold/share/", serving.set_gold_share, name="gold-share"),
    path("p/<slug:slug>/gold/<int:item_id>/", serving.mark_gold, name="gold-item"),
]
