from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path

admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

urlpatterns = [
    path("api/v1/", include("agents.api.urls")),
    path("admin/", admin.site.urls),
    path("", include("agents.pages")),
    path("", include("handover.web.urls")),
]
