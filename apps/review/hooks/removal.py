from apps.people.removal.services import ON_REMOVAL, PersonRemoval
from apps.review.models import Case, DailyMail, Engagement, Recusal
from apps.review.models.cases import Pass


@ON_REMOVAL.add
def release_cases(removal: PersonRemoval) -> None:
    Case.objects.filter(claimed_by=removal.user).update(claimed_by=None, claimed_until=None)
    Engagement.objects.filter(taken_by=removal.user).update(taken_by=None)
    Pass.objects.filter(moderator=removal.user).delete()
    DailyMail.objects.filter(user=removal.user).delete()
    Recusal.objects.filter(moderator=removal.user).delete()
