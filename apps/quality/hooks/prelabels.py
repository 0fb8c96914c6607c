from apps.quality.serving.ranking import follow_prelabels
from apps.taggers.showing import ON_CHANGE

ON_CHANGE.add(follow_prelabels)
