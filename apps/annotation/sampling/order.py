from apps.corpus.models import Item
from apps.projects.models import Project


def random_order(project: Project) -> list[tuple[int, int]]:
    """Every item's position and id, in the order that samples follow."""
    items = Item.objects.filter(project=project).values_list("key", "pk")
    return sorted((project.sample_position(key), pk) for key, pk in items.iterator())
