import os
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from apps.core import limits
from doubleread.database_settings import database
from doubleread.home import BROKER, DATABASE, find_home, secret_key
from doubleread.https_settings import *  # noqa: F403
from doubleread.https_settings import PUBLIC_HOSTS, PUBLIC_URL
from doubleread.sign_in_settings import *  # noqa: F403
from doubleread.storage import storages

try:
    limits.check_settings()
except ValueError as _error:
    raise ImproperlyConfigured(str(_error)) from None

HOME = find_home()
_PACKAGE = Path(__file__).parent
# A wheel carries templates and static files inside the package; a checkout keeps them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DEBUG = False
SECRET_KEY = os.environ.get("DOUBLEREAD_SECRET_KEY") or secret_key(HOME)
EXTRA_HOSTS = [host.strip() for host in os.environ.get("DOUBLEREAD_HOSTS", "").split(",") if host.strip()]
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *PUBLIC_HOSTS, *EXTRA_HOSTS]
LISTENS_ON = ""  # `up` and `web` put their --host here, which adds to the hosts above
CSRF_TRUSTED_ORIGINS = [f"https://{host}" for host in EXTRA_HOSTS] + ([PUBLIC_URL] if PUBLIC_URL else [])

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular_sidecar",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "apps.core",
    "apps.audit",
    "apps.people",
    "apps.questions",
    "apps.projects",
    "apps.repeats",
    "apps.jobs",
    "apps.corpus",
    "apps.labels",
    "apps.taggers",
    "apps.annotation",
    "apps.agreement",
    "apps.adjudication",
    "apps.quality",
    "apps.splits",
    "apps.embeddings",
    "apps.gazetteer",
    "apps.questionnaire",
    "apps.prompts",
    "apps.analysis",
    "apps.exchange",
    "apps.releases",
    "apps.dashboard",
    "apps.review",
    "apps.api",
    "doubleread",
]

MIDDLEWARE = [
    "csp.middleware.CSPMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.projects.middleware.PrivateMiddleware",
    "doubleread.hosts.HostMiddleware",
    "doubleread.middleware.OutageMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "apps.projects.middleware.SignInMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "apps.repeats.middleware.RepeatMiddleware",
    "apps.projects.middleware.RefusalMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
# A page may use this server's own files, and nothing inline or remote.
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{name: ["'self'"] for name in ("script-src", "style-src", "img-src", "connect-src", "form-action")},
    }
}

ROOT_URLCONF = "doubleread.urls"
WSGI_APPLICATION = "doubleread.wsgi.application"
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.dashboard.navigation.navigation",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "apps.core.templatetags.charts",
                "apps.core.templatetags.figures",
                "apps.jobs.templatetags.job_messages",
                "apps.projects.templatetags.question_urls",
                "apps.corpus.templatetags.items",
                "apps.questions.templatetags.answers",
                "apps.gazetteer.templatetags.gazetteer",
            ],
        },
    }
]

DATABASES = {"default": database(HOME / DATABASE)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

EMBEDDED_BROKER = None if os.environ.get("CELERY_BROKER_URL") else HOME / BROKER
BROKER_URL = os.environ.get("CELERY_BROKER_URL") or f"sqla+sqlite:///{EMBEDDED_BROKER}"

AUTH_USER_MODEL = "people.User"
SESSION_ENGINE = "apps.people.sessions"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"

USE_I18N = False
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
# Serving from the source folders saves a collectstatic step; there are only a few small files.
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = HOME / "files"
FILE_UPLOAD_PERMISSIONS, FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o600, 0o700
STORAGES = storages(os.environ)
# A multiple-choice answer or a settings form sends one field per label.
DATA_UPLOAD_MAX_NUMBER_FIELDS = max(10_000, 10 * limits.LABELS.value)
DATA_UPLOAD_MAX_NUMBER_FILES = 500  # brat has two for each document


def _whole_number(variable: str, default: int) -> int:
    given = os.environ.get(variable, "").strip() or str(default)
    if not given.isdecimal():
        raise ImproperlyConfigured(f"{variable} must be a whole number, not “{given}”.")
    return int(given)


LEASE_MINUTES = _whole_number("DOUBLEREAD_LEASE_MINUTES", 15)
HEARTBEAT_SECONDS = max(1, _whole_number("DOUBLEREAD_HEARTBEAT_SECONDS", 5))
CHECKPOINT_SECONDS = _whole_number("DOUBLEREAD_CHECKPOINT_SECONDS", 120)
PROXY_COUNT = max(1, _whole_number("DOUBLEREAD_PROXY_COUNT", 1))
API_REQUESTS_PER_MINUTE = _whole_number("DOUBLEREAD_API_REQUESTS_PER_MINUTE", 3000)

CACHES = {
    # For django-allauth's limits, which must hold across processes and hosts. See also apps/core/cache.py.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "people_cache",
        "OPTIONS": {"MAX_ENTRIES": 50_000},  # beyond it, live counts would be dropped too
    },
    "local": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
    "rates": {"BACKEND": "doubleread.rates.FileCounters", "LOCATION": str(HOME / "rates")},
}
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["apps.api.parsing.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "apps.api.parsing.AlwaysJSON",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "apps.api.errors.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Doubleread",
    "VERSION": "1",
    "DESCRIPTION": "Make a token at [/account/tokens/](/account/tokens/). It has its owner's roles and blindness.",
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SORT_OPERATIONS": False,
    "POSTPROCESSING_HOOKS": [],
}

LOGGING_CONFIG = "doubleread.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "doubleread.logs.formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
