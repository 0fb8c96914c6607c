from apps.review.marks.rhetoric import lessons_for
from apps.taggers.lessons import LESSONS, VERSION_PANELS

LESSONS.add(lessons_for)
VERSION_PANELS.add("review/marks/_version_errors.html")
