"""Questions: asking for a reply, waiting, withdrawing, and letting a guest answer."""

from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from agents import bodies
from agents.api.endpoint import Answer, Endpoint
from agents.api.people import AgentOrPersonEndpoint
from agents.api.schema import operation, page_of
from handover import selectors
from handover.models import Agent
from handover.serializers import AnyQuestionSerializer
from handover.usecases import replies
from handover.usecases.spaces import control


class Questions(Endpoint):
    commits_with_its_key = True

    @operation("list_questions", page_of(AnyQuestionSerializer), query=bodies.Page)
    def get(self, request: Request, id: str) -> Answer:
        """A task's questions of every kind, newest first."""
        return self.reply_with_page(replies.list_questions(self.caller, self.task(id), **self.query(bodies.Page)))

    @operation("ask", {201: AnyQuestionSerializer}, body=bodies.NewQuestion)
    def post(self, request: Request, id: str) -> Answer:
        """Ask a person for a choice, a text or an approval. You keep your spaces, and may ask several at once."""
        return self.reply(replies.ask(self.caller, self.task(id), **self.body(bodies.NewQuestion)), 201)


class OneQuestion(Endpoint):
    @operation("get_question", AnyQuestionSerializer, query=bodies.Wait)
    def get(self, request: Request, id: str) -> Answer:
        """A question. `wait` waits while it is pending."""
        return self.reply(control.wait_for_question(self.caller, id, **self.query(bodies.Wait)))


class Withdraw(Endpoint):
    commits_with_its_key = True

    @operation("withdraw_question", AnyQuestionSerializer)
    def post(self, request: Request, id: str) -> Answer:
        """Withdraw a choice, a text or an approval that you no longer need. A request that waits for it fails."""
        self.body(bodies.Nothing)
        question = selectors.get_or_404(selectors.agent_questions(self.request.user), id)
        return self.reply(replies.withdraw(self.caller, question))


class GuestLinks(AgentOrPersonEndpoint):
    replays = False

    @operation(
        "make_guest_link", inline_serializer("GuestLink", {"url": serializers.URLField()}), body=bodies.NewGuestLink
    )
    def post(self, request: Request, id: str) -> Answer:
        """A link with which somebody who has no account can answer this one question. It replaces any earlier one."""
        actor = self.request.user
        rows = selectors.agent_questions(actor) if isinstance(actor, Agent) else selectors.questions(actor)
        question = selectors.get_or_404(rows, id)
        return self.reply(replies.make_guest_link(actor=actor, question=question, **self.body(bodies.NewGuestLink)))
