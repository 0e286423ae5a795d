from django.apps import AppConfig

from handover.infra import lookups


class HandoverConfig(AppConfig):
    name = "handover"

    def ready(self) -> None:
        lookups.install()
