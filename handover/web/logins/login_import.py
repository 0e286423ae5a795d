"""Importing a login, in two steps: choose a file, and then which of its sites to keep."""

import time
from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from handover import selectors
from handover.actions.logins import login_versions
from handover.infra import encryption
from handover.models import Agent
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.logins.entries import Login, host_of
from handover.protocol.logins.importing import read_login_file
from handover.web.forms import AgentField, Form
from handover.web.requests import person
from handover.web.tasks.pages import page

# Between the steps the login is not stored, but travels encrypted in the form, which has to fit in a request.
MOST_ENCRYPTED = limits.BODY_BYTES * 3 // 4


class FileForm(Form):
    file = forms.FileField(help_text="Playwright’s storage state, a cookies.txt, or the JSON of a cookie extension.")
    name = forms.CharField(label="Save it as", max_length=limits.NAME, help_text="The profile that the agent asks for.")
    agent = forms.Field()  # It keeps this place in the form.
    shared = forms.BooleanField(
        label="Into the team’s shared login of that name",
        required=False,
        help_text="Then every agent of the team gets it. Otherwise only this agent does.",
    )

    def __init__(self, *args: Any, agents: QuerySet[Agent]) -> None:
        super().__init__(*args)
        self.fields["agent"] = AgentField(agents, label="For")


@never_cache
def import_login(request: HttpRequest) -> HttpResponse:
    agents = selectors.agents_to_work_with(person(request))
    if "login" in request.POST:
        return keep_sites(request, agents)
    form = FileForm(*(request.POST, request.FILES) if request.method == "POST" else (), agents=agents)
    if not form.is_valid():
        return page(request, "logins/login_import.html", {"form": form, "agents": agents})
    login = read_login_file(form.cleaned_data["file"].read(), time.time())
    name, agent = selectors.url_name(form.cleaned_data["name"], "name"), form.cleaned_data["agent"]
    about = {"name": name, "agent": agent, "shared": (shared := form.cleaned_data["shared"])}
    login_versions.profile_to_import_into(agent, name, shared=shared)  # A refusal comes before the sites are chosen.
    encrypted = encryption.encrypt_json(about | {"importing": vars(login), "agent": agent.id})
    if len(encrypted) > MOST_ENCRYPTED:
        raise Problem("too_large", "This file is too large for the page. Use the command `handover importlogin`.")
    counts = Counter(map(host_of, login.entries))
    sites = [(host, counts[host]) for host in login.hosts]
    return page(request, "logins/login_import.html", about | {"sites": sites, "login": encrypted.decode()})


def keep_sites(request: HttpRequest, agents: QuerySet[Agent]) -> HttpResponse:
    try:
        chosen = encryption.decrypt_json(request.POST["login"].encode(), "")
        login = Login(**chosen["importing"])
    except (Problem, KeyError):
        raise Problem("invalid", "This form has expired. Choose the file again.") from None
    agent, hosts = selectors.get_or_404(agents, chosen["agent"]), set(request.POST.getlist("site"))
    profile = login_versions.import_login(
        user=person(request),
        agent=agent,
        name=chosen["name"],
        login=login,
        hosts=hosts,
        shared=bool(chosen.get("shared")),
    )
    messages.success(request, f"Imported into {profile}: {', '.join(sorted(hosts))}.")
    return redirect("profiles")
