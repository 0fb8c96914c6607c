from apps.adjudication.models import RulingDraft
from apps.people.removal.services import ON_REMOVAL, PersonRemoval


@ON_REMOVAL.add
def delete_drafts(removal: PersonRemoval) -> None:
    RulingDraft.objects.filter(by=removal.user).delete()
