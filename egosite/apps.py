from django.contrib.admin import apps


class Admin(apps.AdminConfig):
    default = False
    default_site = "egosite.admin_site.Site"
