import os

from django.core.exceptions import ImproperlyConfigured
from django.core.wsgi import get_wsgi_application

from apps.core.db import sqlite

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "doubleread.settings")
application = get_wsgi_application()
if _problem := sqlite.version_problem():
    raise ImproperlyConfigured(f"{_problem} {sqlite.HOW_TO_UPGRADE}")
