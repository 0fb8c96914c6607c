from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.people.account_views import person_for_administrator
from apps.people.administrators import check_not_last
from apps.people.removal.services import remove_person
from apps.projects.access import Request
from apps.projects.models import Member, Project, Role


def remove(request: Request, person_id: int) -> HttpResponse:
    person = person_for_administrator(request, person_id)
    try:
        check_not_last(person)
        if request.POST.get("confirmed") == "yes":
            pseudonym = remove_person(actor=request.user, user=person)
            messages.success(request, f"Removed. Their work now stands under “{pseudonym}”.")
            return redirect("sign-in" if person == request.user else "everyone")
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("everyone")
    managers = Member.objects.filter(role=Role.MANAGER)
    managed = Project.objects.filter(pk__in=managers.filter(user=person).values("project"))
    context = {
        "person": person,
        "annotations": Annotation.objects.filter(annotator=person, is_current=True).count(),
        "unmanaged": managed.exclude(pk__in=managers.exclude(user=person).values("project")).order_by("name"),
    }
    return render(request, "people/remove.html", context)
