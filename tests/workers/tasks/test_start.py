import os
import subprocess
import sys
from pathlib import Path


def test_neither_the_site_nor_an_idle_worker_loads_a_heavy_library(tmp_path):
    code = (
        "import sys, django; django.setup(); import doubleread.urls, workers.tasks; "
        "print(*{'torch', 'scipy.cluster', 'scipy.sparse', 'scipy.special'} & set(sys.modules))"
    )
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "doubleread.settings", "DOUBLEREAD_HOME": str(tmp_path)}
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[3], env=env, text=True)
    assert loaded.split() == []
