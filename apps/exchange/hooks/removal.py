from apps.exchange.models import Upload
from apps.people.removal.services import ON_REMOVAL, PersonRemoval


@ON_REMOVAL.add
def erase_name_in_uploads(removal: PersonRemoval) -> None:
    removal.eraser.erase_in(Upload.objects.all(), "name")
