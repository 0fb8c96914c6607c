"""Installs packages as pip would, on a temporary path, so that they are found through their entry points."""

import importlib
import shutil
import sys
import tomllib
from pathlib import Path

from apps.core import plugins
from apps.formats import registry
from apps.taggers import catalogue
from workers.tasks import predicting

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"


class Site:
    def __init__(self, folder):
        self.folder = folder

    def install(self, name, files, **groups):
        """`files` are by path, and each of `groups` has its entry points by name."""
        points = "".join(
            f"[doubleread.{group}]\n" + "".join(f"{key} = {value}\n" for key, value in entries.items())
            for group, entries in groups.items()
        )
        info = f"{name.replace('-', '_')}-1.0.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
        for path, text in (files | {f"{info}/METADATA": metadata, f"{info}/entry_points.txt": points}).items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)
        self._restart()

    def install_example(self):
        project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
        files = {str(path.relative_to(EXAMPLE)): path.read_text() for path in EXAMPLE.glob("*/*.py")}
        groups = {group.removeprefix("doubleread."): each for group, each in project["entry-points"].items()}
        self.install(project["name"], files, **groups)

    def uninstall_all(self):
        for each in self.folder.iterdir():
            shutil.rmtree(each) if each.is_dir() else each.unlink()
        self._restart()

    def _restart(self):
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__") if module else "").startswith(str(self.folder)):
                del sys.modules[name]
        sys.path_importer_cache.pop(str(self.folder), None)
        importlib.invalidate_caches()
        for cached in (
            plugins.installed,
            catalogue.plugins,
            registry.plugins,
            predicting.loaded,
            predicting.remembered,
        ):
            cached.cache_clear()
