"""The real settings, in a home that goes when the test run does."""

import atexit
import os
import shutil
import tempfile

from tests.servers import ON_POSTGRESQL, Postgres, shared

# Never the ones in the caller's environment, which may hold someone's work.
os.environ["DATABASE_URL"] = shared(Postgres).url() if ON_POSTGRESQL else ""
os.environ["CELERY_BROKER_URL"] = ""
os.environ["DOUBLEREAD_STORAGE_URL"] = ""
# Its model is large. Tests of the guard name one, or replace `stance.defends`.
os.environ["DOUBLEREAD_STANCE_MODEL"] = "off"
os.environ["DOUBLEREAD_HOME"] = tempfile.mkdtemp(prefix="doubleread-tests-")
atexit.register(shutil.rmtree, os.environ["DOUBLEREAD_HOME"], ignore_errors=True)

from doubleread.settings import *  # noqa: E402, F403
from doubleread.settings import DATABASES, HOME  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, since threads must lock it as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
ALLOWED_HOSTS = ["testserver"]
PASSWORD_HASHERS = [f"django.contrib.auth.hashers.{name}PasswordHasher" for name in ("MD5", "PBKDF2")]
