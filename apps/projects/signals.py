"""Changes to a person that later apps must follow. Each is sent inside the transaction that makes the change."""

from django.dispatch import Signal

password_reset = Signal()  # user
roles_changed = Signal()  # project, user, roles
name_claimed = Signal()  # project, user
