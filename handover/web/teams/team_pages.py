"""A team's people, invitations and settings."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from handover import selectors
from handover.actions.teams import invitations, people, teams
from handover.models import Invitation, Membership, Role
from handover.notifying.texts import invitation_link
from handover.protocol.errors import invalid
from handover.web.forms import EscalationForm, InvitationForm, NameForm, form_for
from handover.web.requests import chosen_team, person
from handover.web.tasks.pages import page


def team_path(team_id: int) -> str:
    return f"/team?team={team_id}"


@never_cache
def team(request: HttpRequest) -> HttpResponse:
    user = person(request)
    chosen = chosen_team(request, selectors.teams(user), "You are not on that team.")
    team = chosen["team"]
    minutes = {"minutes": f"{team.escalate_after.total_seconds() / 60:g}"}
    forms = {
        "invite": form_for(request, InvitationForm, "invite"),
        "escalate": form_for(request, EscalationForm, "escalate", initial=minutes),
        "create": form_for(request, NameForm, "create"),
    }
    for name, form in forms.items():
        if form.is_valid():
            with form.showing_problems():
                if name == "invite":
                    invitations.invite(user=user, team=team, **form.cleaned_data)
                elif name == "escalate":
                    teams.set_escalation(user=user, team=team, after=timedelta(**form.cleaned_data))
                    messages.success(request, "Saved. It applies to new questions.")
                else:
                    team = teams.create_team(user=user, **form.cleaned_data)
                return redirect(team_path(team.pk))
    manages = selectors.role(user, team.pk) == Role.ADMIN
    invited = selectors.invitations_with_mail(team) if manages else []
    context = {
        "manages": manages,
        "members": team.memberships.select_related("user").order_by("user__username"),
        "roles": Role.choices,
        "invitations": [(each, invitation_link(each)) for each in invited],
    }
    return page(request, "teams/team.html", chosen | forms | context)


@require_POST
def change_member(request: HttpRequest, id: int) -> HttpResponse:
    user, role = person(request), request.POST.get("role", "")
    member = selectors.get_or_404(Membership.objects.filter(team__in=selectors.teams(user)), str(id))
    if role not in (*Role.values, "none"):
        raise invalid("role", f"Choose {', '.join(Role.values)} or none")
    made = selectors.open_invitations().filter(team=member.team_id, invited_by=member.user)
    before = made.count()
    people.set_role(actor=user, membership=member, role=None if role == "none" else role)
    messages.success(request, f"{member.user} {'was removed' if role == 'none' else f'is now {role}'}.")
    if withdrawn := before - made.count():
        messages.info(request, f"Withdrew {withdrawn} of their invitations, since they know the links.")
    return redirect("inbox" if role == "none" and member.user == user else team_path(member.team_id))


@require_POST
def withdraw_invitation(request: HttpRequest, id: str) -> HttpResponse:
    invitation = selectors.get_or_404(Invitation.objects.filter(team__in=selectors.teams(person(request))), id)
    invitations.withdraw_invitation(user=person(request), invitation=invitation)
    return redirect(team_path(invitation.team_id))
