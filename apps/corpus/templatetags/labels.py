from apps.questions.templatetags.answers import register  # noqa: F401
