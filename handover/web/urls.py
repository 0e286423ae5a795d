from allauth.account import views as allauth
from django.urls import path

from handover.web import accounts, buttons, pages, team_pages

urlpatterns = [
    path("", pages.inbox, name="inbox"),
    path("healthz", pages.health),
    path("demo", pages.run_demo, name="demo"),
    path("conversations", pages.start_conversation, name="start"),
    path("conversations/<id>", pages.conversation, name="conversation"),
    path("conversations/<id>/messages", buttons.send_message, name="send"),
    path("tasks/<id>/stop", buttons.stop_task, name="stop"),
    path("spaces/<id>/files", buttons.upload),
    path("spaces/<id>/<verb>", buttons.act_on_space, name="act"),
    path("files/<id>", pages.download),
    path("logins", team_pages.profiles, name="profiles"),
    path("logins/<id>", team_pages.change_profile, name="profile"),
    path("network", team_pages.network, name="network"),
    path("setup/<token>", accounts.setup, name="setup"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/signup/", allauth.signup, name="account_signup"),
    path("accounts/password/change/", allauth.password_change, name="account_change_password"),
    path("accounts/password/set/", allauth.password_set, name="account_set_password"),
]
