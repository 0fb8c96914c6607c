from apps.people.administrators import ON_DEMOTION
from apps.projects.services.people import end_invitations

ON_DEMOTION.add(end_invitations)
