from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.core.errors import Refused
from apps.people.access import UserRequest, person_for_administrator
from apps.people.administrators import check_not_last
from apps.people.removal.services import REMOVAL_CONTEXT, remove_person


def remove(request: UserRequest, person_id: int) -> HttpResponse:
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
    context = {name: value for hook in REMOVAL_CONTEXT for name, value in hook(person).items()}
    return render(request, "people/remove.html", context | {"person": person})
