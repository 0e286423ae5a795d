"""Resume a job from a webhook, as n8n's Wait node or a Temporal signal would. No connection is held meanwhile.

Add this program's address as a team's webhook, and set WEBHOOK_SECRET to its signing secret. It needs
`pip install standardwebhooks`. Usage: with_webhook.py PORT
"""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from handover_client import Client
from standardwebhooks import Webhook, WebhookVerificationError

client, verifier = Client(), Webhook(os.environ["WEBHOOK_SECRET"])
waiting = set()  # A real workflow would store these ids.


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        global finished
        try:
            event = verifier.verify(self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers))
        except WebhookVerificationError:
            self.send_error(401)
            return
        # A delivery can arrive twice, so each question is acted on only while it is still awaited.
        if event["type"] == "question.closed" and (question := event["data"]["question"])["id"] in waiting:
            is_approved = question["status"] == "done" and question["answer"]["value"]
            client.tasks.get(question["task"]).finish("I sent the offer." if is_approved else "I did not send it.")
            waiting.remove(question["id"])
        elif event["type"] == "task.finished" and event["data"]["task"]["id"] == task.id:
            print(event["data"]["result"])
            finished = True
        self.send_response(204)
        self.end_headers()


finished = False
with HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver) as server:
    task = client.tasks.create("Send the offer")
    waiting.add(task.ask("approval", "May I send the offer to Globex?").id)
    while not finished:
        server.handle_request()
