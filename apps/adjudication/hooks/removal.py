from apps.adjudication.models import RulingDraft
from apps.people.removal.services import ON_REMOVAL, Removal


@ON_REMOVAL.add
def delete_drafts(removal: Removal) -> None:
    RulingDraft.objects.filter(by=removal.user).delete()
