from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView

from apps.api.reference import reference
from apps.api.resources import files, gazetteer, items, jobs, labelling, projects, taggers

_IN_A_PROJECT = {
    "": projects.OneProject,
    "members/": projects.Members,
    "members/<int:user_id>/": projects.OneMember,
    "invitations/": projects.Invitations,
    "items/": items.Items,
    "items/<int:item_id>/": items.OneItem,
    "items/<int:item_id>/ruling/": items.Rulings,
    "finals/": items.Finals,
    "agreement/": items.Agreement,
    "next/": labelling.Next,
    "items/<int:item_id>/annotation/": labelling.Submission,
    "items/<int:item_id>/skip/": labelling.Skip,
    "items/<int:item_id>/flag/": labelling.Flags,
    "jobs/": jobs.Jobs,
    "jobs/<int:job_id>/": jobs.OneJob,
    "jobs/<int:job_id>/cancel/": jobs.Cancel,
    "jobs/<int:job_id>/retry/": jobs.Retry,
    "taggers/": taggers.Versions,
    "taggers/<int:number>/activate/": taggers.Activate,
    "prelabel/": taggers.Prelabel,
    "tag/": taggers.Tag,
    "gazetteer/entries/": gazetteer.Entries,
    "gazetteer/entries/<int:entry_id>/": gazetteer.OneEntry,
    "gazetteer/changes/": gazetteer.Changes,
    "gazetteer/changes/<int:change_id>/revert/": gazetteer.Revert,
    "gazetteer/file/": gazetteer.File,
    "imports/": files.Imports,
    "imports/<int:job_id>/undo/": files.Undo,
    "export/": files.Export,
    "export/losses/": files.Losses,
}
_RESOURCES = {
    "me/": projects.Me,
    "projects/": projects.Projects,
    **{f"projects/<slug:slug>/{address}": resource for address, resource in _IN_A_PROJECT.items()},
}

urlpatterns = [
    path("api/v1/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/v1/docs/", reference, name="api-docs"),
    *(path(f"api/v1/{address}", resource.as_view()) for address, resource in _RESOURCES.items()),
]
