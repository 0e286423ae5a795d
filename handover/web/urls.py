from allauth.account import views as account
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import URLPattern, URLResolver, include, path, re_path

from handover.web import notification_pages
from handover.web.logins import login_import, saved_logins
from handover.web.once import acting_once
from handover.web.signing_in import code_pages, credential_pages
from handover.web.spaces import replay_pages
from handover.web.tasks import buttons, pages
from handover.web.teams import accounts, approval_pages, guest_pages, network_pages, team_pages
from handover.web.upkeep import probes, recovery_page

signing_in = [
    path("login/", account.login, name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("inactive/", account.account_inactive, name="account_inactive"),
    path("signup/", account.signup, name="account_signup"),
    path("reauthenticate/", account.reauthenticate, name="account_reauthenticate"),
    path("password/change/", account.password_change, name="account_change_password"),
    path("password/set/", account.password_set, name="account_set_password"),
    path("password/reset/", account.password_reset, name="account_reset_password"),
    path("password/reset/done/", account.password_reset_done, name="account_reset_password_done"),
    path("password/reset/key/done/", account.password_reset_from_key_done, name="account_reset_password_from_key_done"),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        account.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("2fa/", include("allauth.mfa.urls")),
    path("oidc/<provider_id>/login/", oidc.login, name="openid_connect_login"),
    path("oidc/<provider_id>/login/callback/", oidc.callback, name="openid_connect_callback"),
    path("oidc/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
]

own_pages: list[URLPattern | URLResolver] = [
    path("", pages.inbox, name="inbox"),
    path("healthz", probes.health),
    path("metrics", probes.metrics),
    path("demo", pages.run_demo, name="demo"),
    path("conversations", pages.start_conversation, name="start"),
    path("conversations/<id>", pages.conversation, name="conversation"),
    path("conversations/<id>/messages", buttons.send_message, name="send"),
    path("tasks/<id>/stop", buttons.stop_task, name="stop"),
    path("tasks/<id>/replay", replay_pages.replay, name="replay"),
    path("tasks/<id>/replay/steps", replay_pages.steps),
    path("tasks/<id>/replay/export", replay_pages.export),
    path("spaces", pages.board, name="board"),
    path("spaces/<id>/files", buttons.upload, name="upload"),
    path("spaces/<id>/<verb>", buttons.act_on_space, name="act"),
    path("questions/<id>/reassign", buttons.reassign, name="reassign"),
    path("questions/<id>/claim", buttons.claim, name="claim"),
    path("questions/<id>/extend", buttons.extend, name="extend"),
    path("questions/<id>/reply", buttons.reply),
    path("questions/<id>/code", code_pages.send_code),
    path("questions/<id>/picture", pages.question_picture),
    path("questions/<id>/guest", guest_pages.invite, name="guest_link"),
    path("guest/<token>", guest_pages.guest),
    path("guest/<token>/picture", guest_pages.picture),
    path("guest/<token>/<verb>", guest_pages.act),
    path("files/<id>", pages.download),
    path("files/<id>/view", pages.view_file),
    path("logins", saved_logins.profiles, name="profiles"),
    path("logins/import", login_import.import_login, name="import_login"),
    path("logins/<id>", saved_logins.change_profile, name="profile"),
    path("credentials", credential_pages.credentials, name="credentials"),
    path("credentials/<id>", credential_pages.credential, name="credential"),
    path("trusted/<id>", credential_pages.distrust, name="distrust"),
    path("team", team_pages.team, name="team"),
    path("team/members/<int:id>", team_pages.change_member, name="member"),
    path("team/invitations/<id>", team_pages.withdraw_invitation, name="invitation"),
    path("network", network_pages.network, name="network"),
    path("approvals", approval_pages.rules, name="approvals"),
    path("approvals/<id>", approval_pages.remove_rule, name="approval_rule"),
    path("notifications", notification_pages.notifications, name="notifications"),
    path("webhooks/<id>", notification_pages.change_webhook, name="webhook"),
    path("settings", notification_pages.own_settings, name="settings"),
    path("recovery-key", recovery_page.recovery_key, name="recovery_key"),
    path("push", notification_pages.add_push_device),
    path("push/remove", notification_pages.remove_push_device),
    path("setup/<token>", accounts.setup, name="setup"),
    path("join/<token>", accounts.join),
]

urlpatterns = [
    *acting_once(own_pages),
    path("codes/<address>", code_pages.code_address),
    path("accounts/", include(signing_in)),
]
