"""With a model's key in the environment, the server has a working agent from its first page on."""

import re

from tests.support.cast import Visitor
from tests.support.servers.server import ROOT, Server
from tests.support.sites.provider import Provider, Use
from tests.support.waiting import eventually


def test_the_first_admin_can_give_a_task_at_once_and_a_worker_that_dies_is_replaced(fresh, site):
    provider = Provider(site, Use("finish", {"result": "First answer."}), Use("finish", {"result": "Second answer."}))
    server = Server(program=[ROOT / "scripts/run"], HANDOVER_RUNTIME="headless", **fresh, **provider.environment)
    try:
        assert "The agent Assistant does tasks with anthropic:" in server.log
        visitor, link = Visitor(server), re.search(r"/setup/\S+", server.log)[0]
        inbox = visitor.post(link, username="ada", password="correct horse", team="Acme").text
        agent = re.search(r'value="(agt_\w+)"', inbox)[1]

        def answers(text):
            conversation = visitor.post("/conversations", agent=agent, text="Hello").url
            return eventually(lambda: text in visitor.get(conversation).text, seconds=60)

        assert answers("First answer.")
        [worker] = server.running_with("handover_client.worker")
        assert {name for name in worker.environ() if name.startswith("HANDOVER_")} == {"HANDOVER_URL", "HANDOVER_TOKEN"}
        worker.kill()
        assert answers("Second answer.")
        [worker] = server.running_with("handover_client.worker")
    finally:
        server.kill()
    worker.wait(20)
