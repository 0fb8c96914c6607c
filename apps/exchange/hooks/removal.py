from apps.exchange.models import Upload
from apps.people.removal.services import ON_REMOVAL, Removal


@ON_REMOVAL.add
def erase_name_in_uploads(removal: Removal) -> None:
    removal.eraser.erase_in(Upload.objects.all(), "name")
