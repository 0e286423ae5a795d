"""The demo's agent. It uses nothing but the public REST API, so it is also an example to copy."""

import asyncio
import re
from typing import Any

import httpx

Json = dict[str, Any]

REQUEST = "Pay one of my open invoices at the practice portal."
ONLY_A_SCRIPT = (
    "I am only a script, and the invoices are the one job that I know. **Run the demo** in the inbox does it."
)
PAUSE = 0.8  # between steps, so that a person can follow them
INVOICE = re.compile(r": (INV-\d+) \| (.+?) \| €([\d,.]+)")
FIRST_ASK = "Please sign in to the practice portal. Make up any email and password, then enter the code that it shows."
SECOND_ASK = "The portal still shows its sign-in page. Please finish signing in, then press Done."


class Stopped(Exception):
    """The job cannot go on. The text says why."""


class Job:
    def __init__(self, api: httpx.AsyncClient, task: Json) -> None:
        self.api = api
        self.task = f"/tasks/{task['id']}"
        self.name = f"portal-{task['id'][-4:]}"
        self.space = f"/spaces/{self.name}"
        self.task_id = task["id"]

    async def call(self, method: str, path: str, **body: Any) -> Json:
        response = await self.api.request(method, path, json=body or None)
        if response.status_code == 423:
            # A person took control without being asked. Do not retry: wait for the hand-back, and then read the page
            # again.
            await self.wait_for_control()
            return await self.call(method, path, **body)
        if response.is_error:
            raise Stopped(response.json()["detail"])
        return response.json()

    async def wait_for_control(self) -> Json:
        while not (control := await self.call("GET", f"{self.space}/control?wait=50"))["agent_has_control"]:
            if control["state"] != "open" or control["task_status"] not in ("running", "waiting"):
                raise Stopped("The browser is gone.")
        return control

    async def answer_to(self, question: Json) -> Any:
        while question["status"] == "pending":
            question = await self.call("GET", f"/questions/{question['id']}?wait=50")
        if question["status"] != "done":
            raise Stopped("My question was not answered, so I have paid nothing.")
        return question["answer"]["value"]

    async def say(self, text: str) -> None:
        await self.call("POST", f"{self.task}/messages", text=text)

    async def progress(self, text: str) -> None:
        await self.call("POST", f"{self.task}/progress", text=text)

    async def read(self, portal: str) -> str:
        page = await self.call("POST", f"{self.space}/tools/snapshot")
        if not page["url"].startswith(portal):
            await self.call("POST", f"{self.space}/tools/navigate", url=portal)
            return await self.read(portal)
        return page["snapshot"]

    async def open(self, portal: str) -> None:
        await self.say("On it. I'll open the portal and read your invoices.")
        await self.progress("Opening the practice portal")
        await self.call("POST", "/spaces", name=self.name, task=self.task_id)
        await self.call("POST", f"{self.space}/tools/navigate", url=portal)
        await asyncio.sleep(PAUSE * 2)

    async def fetch_invoices(self, portal: str) -> list[tuple[str, str, str]]:
        await self.progress("Looking for the invoices")

        # Done means "look at the page", not "the login worked".
        instruction = FIRST_ASK
        while not (invoices := INVOICE.findall(await self.read(portal))):
            await self.progress("Waiting for you to sign in")
            await self.call("POST", f"{self.space}/hand-off", instruction=instruction, reason="auth", sealed=True)
            if (await self.wait_for_control())["question"]["status"] == "expired":
                raise Stopped("Nobody signed in, so I could not read the invoices.")
            await self.progress("Checking the page")
            instruction = SECOND_ASK

        await self.progress("Reading the invoices")
        await asyncio.sleep(PAUSE)
        total = sum(float(amount.replace(",", "")) for _, _, amount in invoices)
        rows = [f"| {number} | {supplier} | €{amount} |" for number, supplier, amount in invoices]
        table = ["| Number | For | Amount |", "|---|---|--:|", *rows]
        await self.say("\n".join([f"You have {len(invoices)} open invoices, **€{total:,.2f}** in all:", "", *table]))
        return invoices

    async def pay_one(self, portal: str) -> str:
        """After a restart it goes on from the questions that it has already asked."""
        asked = {each["kind"]: each for each in (await self.call("GET", f"{self.task}/questions"))["results"][::-1]}
        if not asked:
            await self.open(portal)
        if "choice" not in asked:
            invoices = await self.fetch_invoices(portal)
            await self.progress("Waiting for your choice")
            choices = [f"{number}: {supplier}, €{amount}" for number, supplier, amount in invoices]
            asking = {"kind": "choice", "instruction": "Which one should I pay?", "choices": choices}
            asked["choice"] = await self.call("POST", f"{self.task}/questions", **asking)
        number = (await self.answer_to(asked["choice"])).partition(":")[0]

        # The agent does not ask for this approval. A rule pauses the request, and the click's result has the question.
        if "approval" not in asked:
            await self.progress("Waiting for your approval")
            await self.read(portal)
            clicked = await self.call("POST", f"{self.space}/tools/click", target=f"[aria-label='Pay {number}']")
            asked["approval"] = clicked.get("approval")
        if not asked["approval"] or not await self.answer_to(asked["approval"]):
            return f"I have not paid {number}. The payment never left my browser."

        await self.progress("Downloading the receipt")
        await self.call("POST", f"{self.space}/tools/wait_for", text="Download the receipt")
        await self.call("POST", f"{self.space}/tools/click", target="text=Download the receipt")
        await self.call("POST", f"{self.space}/tools/wait_for", download=True)
        return f"I have paid **{number}**, and its receipt is above."


async def run(api: httpx.AsyncClient, task: Json, portal: str) -> None:
    job = Job(api, task)
    try:
        result = await job.pay_one(portal) if task["title"] == REQUEST else ONLY_A_SCRIPT
        ending = {"status": "done", "result": result}
    except Stopped as reason:
        ending = {"status": "failed", "result": str(reason)}
    # Somebody may have taken control at the last moment. A task that was cancelled needs no finishing.
    while (refusal := (await api.post(f"{job.task}/finish", json=ending)).json()).get("code") == "question_pending":
        await api.get(f"/questions/{refusal['question']['id']}?wait=50")
