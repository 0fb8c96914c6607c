import re
from pathlib import Path
from pkgutil import resolve_name

from workers import tasks
from workers.tasks import embedding, prelabelling


def test_every_task_that_is_named_can_be_loaded():
    names = re.findall(r'"([\w.]+:\w+)"', Path(tasks.__file__).read_text())
    assert len(names) == len(tasks.HANDLERS) + len(tasks.SHARED_WORK)
    assert all(callable(resolve_name(name)) for name in names)
    assert tasks.SHARED_WORK.keys() == {embedding.WORK, prelabelling.WORK}
