from apps.adjudication.examples import as_ruled
from apps.projects.services.guidelines import ON_RESTORING

ON_RESTORING.add(as_ruled)
