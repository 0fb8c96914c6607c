from apps.gazetteer.models import Change
from apps.people.removal.services import ON_REMOVAL, PersonRemoval


@ON_REMOVAL.add
def erase_name_in_imports(removal: PersonRemoval) -> None:
    # Other changes are titled after an entry, which is the corpus's text.
    removal.eraser.erase_in(Change.objects.filter(title__contains="Imported "), "title")
