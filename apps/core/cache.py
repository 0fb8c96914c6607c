"""This process's own cache, for results that can be computed again.

Django's default cache is in the database, because django-allauth counts failed sign-ins there.
"""

from typing import Any

from django.core.cache import caches
from django.utils.connection import ConnectionProxy

cache: Any = ConnectionProxy(caches, "local")
