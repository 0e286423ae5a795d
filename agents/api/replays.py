"""A task's recorded steps. Its agent may read them, and so may the people who may see its replay."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from agents import bodies
from agents.api.endpoint import Answer
from agents.api.people import AgentOrPersonEndpoint
from agents.api.schema import operation, page_of
from handover import selectors
from handover.serializers import ReplayStepSerializer
from handover.usecases.spaces import replays


class Steps(AgentOrPersonEndpoint):
    @operation("list_steps", page_of(ReplayStepSerializer), query=bodies.Page)
    def get(self, request: Request, id: str) -> Answer:
        """A task's steps, oldest first, if an admin has turned replay on for its agent."""
        viewer = self.request.user
        task = selectors.get_or_404(selectors.tasks_to_replay(viewer), id)
        return self.reply_with_page(replays.list_steps(viewer=viewer, task=task, **self.query(bodies.Page)))


class StepPicture(AgentOrPersonEndpoint):
    @operation("get_step_picture", {(200, "image/webp"): OpenApiTypes.BINARY}, tags=["tasks"])
    async def get(self, request: Request, id: str) -> HttpResponse:
        """The page at a step, with its secrets covered."""
        webp = await replays.picture_of_step(viewer=self.request.user, id=id)
        headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
        return HttpResponse(webp, content_type="image/webp", headers=headers)
