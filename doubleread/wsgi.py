import os

from django.core.exceptions import ImproperlyConfigured
from django.core.wsgi import get_wsgi_application

from doubleread import old_sqlite

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "doubleread.settings")
application = get_wsgi_application()
if _refusal := old_sqlite.refusal():
    raise ImproperlyConfigured(_refusal)
