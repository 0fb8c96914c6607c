"""Django's database sessions, read with a prepared query, since every labelling request reads one."""

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from apps.core.db.prepared import Prepared

_live = Prepared(lambda key, now: Session.objects.filter(session_key=key, expire_date__gt=now))


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        if not (found := _live.first(self.session_key, timezone.now())):
            self._session_key = None
        return found
