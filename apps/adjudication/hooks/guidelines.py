from apps.adjudication.examples import with_current_rulings
from apps.projects.services.guidelines import ON_RESTORING

ON_RESTORING.add(with_current_rulings)
