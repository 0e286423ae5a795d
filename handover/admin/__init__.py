"""The admin site. Staff see their own teams, and the state of work changes only through the actions."""

from django.contrib import admin
from django.contrib.auth.admin import Group  # type: ignore[attr-defined]

from handover.admin import people, work  # noqa: F401

admin.site.site_header = admin.site.site_title = "Handover admin"
admin.site.index_title = "Records"
admin.site.unregister(Group)  # Rights come from team roles.
