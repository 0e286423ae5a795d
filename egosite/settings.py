"""Settings. docs/running.md describes the environment variables."""

import secrets
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from egosite import environment as env
from handover.lib.keyfiles import read_or_create
from handover.protocol import limits
from handover.protocol.host import SPACE_DISK_BYTES
from handover.version import VERSION

PACKAGE = Path(__file__).resolve().parent

# Handover's own

DATA_DIR = env.data_folder("HANDOVER_DATA_DIR", PACKAGE.parent)
# `serve` fills this in with the address that it serves, if it is empty.
PUBLIC_URL = env.origin("HANDOVER_PUBLIC_URL", "http", "https", example="https://handover.example.com")
CHROMIUM = env.text("HANDOVER_CHROMIUM")
RUNTIME = env.choice("HANDOVER_RUNTIME", "auto", "box", "headless")
MAX_SPACES = env.number("HANDOVER_MAX_SPACES", 10)
IDLE_TIMEOUT = timedelta(seconds=env.number("HANDOVER_IDLE_TIMEOUT", 1800))
MAX_SPARES = env.number("HANDOVER_MAX_SPARES", 5)
SPACE_MEMORY = env.size("HANDOVER_SPACE_MEMORY", least_mib=512)
# With less, the largest saved login might not fit, and would stop each space that opened it.
SPACE_DISK = env.size("HANDOVER_SPACE_DISK", least_mib=256) or SPACE_DISK_BYTES
RATE_LIMIT = env.number("HANDOVER_RATE_LIMIT", 500)
ALLOW_PRIVATE = env.patterns("HANDOVER_ALLOW_PRIVATE")
UPSTREAM_PROXY = env.origin("HANDOVER_UPSTREAM_PROXY", "http", example="http://user:password@proxy.example.com:3128")
PROXIES = env.proxies("HANDOVER_PROXIES")
WEBGL = env.optional_switch("HANDOVER_WEBGL")
AUDIO = env.switch("HANDOVER_AUDIO", True)
CA_FILE = env.certificates("HANDOVER_CA_FILE")
DESKTOP_PROGRAMS = env.programs("HANDOVER_DESKTOP_PROGRAMS")
VAULTS = env.vaults("HANDOVER_VAULTS")
PROFILE_KEYS = env.items("HANDOVER_PROFILE_KEYS")
PROFILE_KEY_FILE = DATA_DIR / "profile.key"
RETENTION = timedelta(days=days) if (days := env.optional_number("HANDOVER_RETENTION_DAYS")) else None
OIDC = env.identity_provider("HANDOVER_OIDC")
OIDC_TEAM = env.text("HANDOVER_OIDC_TEAM")
OIDC_TEAM_DOMAINS = env.domains("HANDOVER_OIDC_TEAM_DOMAINS")
WORKER_MODEL = "" if (model := env.text("HANDOVER_WORKER_MODEL")).lower() == "off" else model
WORKER_BASE_URL = env.text("HANDOVER_WORKER_BASE_URL")
METRICS_TOKEN = env.secret("HANDOVER_METRICS_TOKEN")

# Several machines

REDIS_URL = env.redis("REDIS_URL")
HOSTS = env.hosts("HANDOVER_HOSTS")
HOST_TOKEN = env.secret("HANDOVER_HOST_TOKEN")
HOST_GRACE = env.number("HANDOVER_HOST_GRACE", 60)
HOST_SILENCE = env.number("HANDOVER_HOST_SILENCE", 30)
if HOSTS and not HOST_TOKEN:
    raise ImproperlyConfigured("HANDOVER_HOSTS needs HANDOVER_HOST_TOKEN, the same as the hosts have.")
SEVERAL_WEB_PROCESSES = bool(HOSTS and REDIS_URL)  # Others may be running beside this one.
if WORKER_MODEL and SEVERAL_WEB_PROCESSES:
    raise ImproperlyConfigured("HANDOVER_WORKER_MODEL is for a single web process. Run handover-worker by itself.")
if REDIS_URL:
    hints = {"hosts": [{"address": REDIS_URL, "socket_connect_timeout": 2, "health_check_interval": 10}]}
    CHANNEL_LAYERS = {"default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": hints}}
    CACHES = {"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}}

# Email

globals().update(mail_server := env.mail_server("HANDOVER_SMTP_URL"))
SENDS_EMAIL = bool(mail_server)
DEFAULT_FROM_EMAIL = env.text("HANDOVER_EMAIL_FROM", f"handover@{urlsplit(PUBLIC_URL).hostname or 'localhost'}")
EMAIL_TIMEOUT = 8  # for each step

# Security

DEBUG = False
SECRET_KEY = env.secret("HANDOVER_SECRET_KEY") or read_or_create(
    DATA_DIR / "secret.key", lambda: secrets.token_urlsafe(50)
)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = []
if PUBLIC_URL:
    public_host = urlsplit(PUBLIC_URL).hostname or ""
    ALLOWED_HOSTS.append(f"[{public_host}]" if ":" in public_host else public_host)
    CSRF_TRUSTED_ORIGINS.append(PUBLIC_URL.lower())
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https:")
SECURE_HSTS_SECONDS = 365 * 86_400 if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
SILENCED_SYSTEM_CHECKS = ["security.W021"]  # Joining browsers' HSTS preload list is for a domain's owner to decide.
# A form may lead on to the identity provider, whose sign-in page need not be at its issuer's address.
form_targets = f"'self' https: {urlsplit(OIDC['settings']['server_url']).netloc}" if OIDC else "'self'"
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    f"form-action {form_targets}; frame-ancestors 'none'"
)
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES
DATA_UPLOAD_MAX_NUMBER_FILES = 1

# Django

INSTALLED_APPS = [
    "egosite",
    "agents",
    "handover",
    "egosite.apps.Admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "drf_spectacular",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "handover.web.middleware.ContentSecurityPolicy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "handover.web.middleware.ShowProblems",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
CSRF_FAILURE_VIEW = "handover.web.middleware.refuse_stale_form"
ROOT_URLCONF = "egosite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").exists() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "handover.web.requests.site_facts",
            ]
        },
    }
]
DATABASES = {
    "default": env.database("DATABASE_URL")
    or {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "handover.sqlite3",
        "OPTIONS": {
            # Take the write lock when a transaction begins. SQLite fails at once if a reader later tries to become a
            # writer.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # secure_delete, so that a forgotten login does not linger in free pages.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
STORAGES = {
    "default": env.storage("HANDOVER_FILES", DATA_DIR / "files"),
    "staticfiles": {"BACKEND": "egosite.static.Storage"},
}
STATIC_URL = "/static/"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": "egosite.logs.Text"}, "json": {"()": "egosite.logs.Json"}},
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": env.choice("HANDOVER_LOG_FORMAT", "text", "json")}
    },
    # Libraries always log at this level, because at lower ones some of them log the data that they send.
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "handover": {"level": env.choice("HANDOVER_LOG_LEVEL", "warning", "info", "error").upper()},
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # The page itself says what to set.
        # While Redis or PostgreSQL is down, these log an error every second. Handover reports the outage once.
        "channels_redis": {"level": "CRITICAL"},
        "psycopg.pool": {"level": "ERROR"},
    },
}

# Signing in

AUTH_USER_MODEL = "handover.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "handover.web.teams.allauth_adapters.Accounts"
ACCOUNT_FORMS = {"login": "handover.web.teams.allauth_adapters.LoginForm"}
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
# A whole team may share one address, so count failures and not sign-ins.
ACCOUNT_RATE_LIMITS = {"login": "600/m/ip", "login_failed": "60/m/ip,5/5m/key"}
ALLAUTH_TRUSTED_PROXY_COUNT = env.optional_number("HANDOVER_TRUSTED_PROXIES") or 0
MFA_ADAPTER = "handover.web.teams.allauth_adapters.SecondFactors"
MFA_TOTP_ISSUER = "Handover"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True
SOCIALACCOUNT_ADAPTER = "handover.web.teams.allauth_adapters.SingleSignOn"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [OIDC] if OIDC else []}}
SOCIALACCOUNT_EMAIL_AUTHENTICATION = SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
SOCIALACCOUNT_QUERY_EMAIL = True

# The API

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "agents.api.schema.Schema",
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "EXCEPTION_HANDLER": "agents.api.endpoint.show_problem",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Handover",
    "DESCRIPTION": "Drive an isolated browser, hand it to a person when you are stuck, and carry on.",
    "VERSION": VERSION,
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": [],
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATIONS": False,
}
