"""A real django-allauth site that signs in by an emailed code, or by a link. It runs as a process of its own.

Its pages and its mail with the code are allauth's. The link is made with Django's own tokens.
"""

import contextlib
import subprocess
import sys
import tempfile

USER = "ada@example.com"
SENDER = "no-reply@portal.example"


@contextlib.contextmanager
def running(port, dovecot):
    """Gives its origin. It delivers its mail to that IMAP server."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-I", __file__, folder, str(dovecot.port), dovecot.password, str(port)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={}) as process:
            try:
                yield f"http://localhost:{int(process.stdout.readline())}"
            finally:
                process.kill()


def configure(folder):
    import django
    from django.conf import settings

    apps = ["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions", "django.contrib.messages"]
    processors = ["django.template.context_processors.request", "django.contrib.auth.context_processors.auth"]
    settings.configure(
        SECRET_KEY="a test's",
        ALLOWED_HOSTS=["localhost"],
        ROOT_URLCONF=__name__,
        INSTALLED_APPS=[*apps, "allauth", "allauth.account"],
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "sessions", "account"]),
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/db"}},
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "allauth.account.middleware.AccountMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
        EMAIL_BACKEND=f"{__name__}.Delivery",
        DEFAULT_FROM_EMAIL=f"Portal <{SENDER}>",
        ACCOUNT_LOGIN_METHODS={"email"},
        ACCOUNT_SIGNUP_FIELDS=["email*", "password1*"],
        ACCOUNT_LOGIN_BY_CODE_ENABLED=True,
        LOGIN_REDIRECT_URL="/",
    )
    django.setup()


class Delivery:
    def __init__(self, **options):
        pass

    def send_messages(self, messages):
        import imaplib

        for message in messages:
            with imaplib.IMAP4("127.0.0.1", int(sys.argv[2])) as client:
                client.login(message.to[0], sys.argv[3])
                client.append("INBOX", None, None, message.message().as_bytes())
        return len(messages)


def routes():
    from django.contrib import auth
    from django.contrib.auth.decorators import login_required
    from django.contrib.auth.tokens import default_token_generator as tokens
    from django.core.mail import send_mail
    from django.http import HttpResponse
    from django.urls import include, path
    from django.views.decorators.csrf import csrf_exempt

    users = auth.get_user_model().objects

    def home(request):
        return HttpResponse(f"Welcome, {request.user.email}. <a href=/accounts/logout/>Sign out</a>")

    @csrf_exempt
    def ask_for_link(request):
        if request.method == "GET":
            return HttpResponse(
                "<form method=post><input type=email name=email><button>Email me a link</button></form>"
            )
        user = users.get(email=request.POST["email"])
        link, other = (request.build_absolute_uri(f"/{each}/{tokens.make_token(user)}") for each in ("in", "no"))
        html = f"<p><a href='{other}'>This wasn't me</a><p><a href='{link}'>Sign in to Portal</a>"
        send_mail("Your link", f"To sign in, open {link}", None, [user.email], html_message=html)
        return HttpResponse("Check your inbox. We sent you a link.")

    def follow_link(request, token):
        user = users.get()
        assert tokens.check_token(user, token)
        auth.login(request, user)
        return home(request)  # The token stays in the address.

    return [
        path("", login_required(home)),
        path("reports", login_required(home, login_url="/link")),
        path("link", ask_for_link),
        path("in/<token>", follow_link),
        path("accounts/", include("allauth.urls")),
    ]


if __name__ == "__main__":
    configure(sys.argv[1])
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.core.servers.basehttp import run
    from django.core.wsgi import get_wsgi_application

    urlpatterns = routes()
    call_command("migrate", run_syncdb=True, verbosity=0)
    User.objects.create_user("ada", USER).emailaddress_set.create(email=USER, verified=True, primary=True)
    run(
        "127.0.0.1",
        int(sys.argv[4]),
        get_wsgi_application(),
        threading=True,
        on_bind=lambda port: print(port, flush=True),
    )
