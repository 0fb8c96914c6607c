from apps.demo import DEMOS, Demo
from apps.review.demo import project

DEMOS.add(Demo(project.SLUG, project.create, order=2))
