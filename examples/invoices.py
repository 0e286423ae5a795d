"""Download every invoice of a portal. It asks for a login only when it has none, and may be restarted at any time.

Usage: invoices.py URL FOLDER ASSIGNEE
"""

import re
import sys
from pathlib import Path

from handover_client import Client

url, folder, assignee = sys.argv[1:]

with Client() as client:
    space = client.spaces.use_or_create("invoices", profile="portal")
    space.wait_for_agent_control()  # An earlier run may have asked already.
    page = space.snapshot()
    if not page["url"].startswith(url):
        space.navigate(url)
    while not (invoices := re.findall(r'link "(INV-\d+)"', space.snapshot()["snapshot"])):
        space.hand_off("Please sign in, and choose the company", reason="auth", assignee=assignee).wait()

    for invoice in invoices:
        for file in space.click(f'text="{invoice}"')["downloads"]:
            Path(folder, file["name"]).write_bytes(space.download(file["id"]))
    client.tasks.get(space.task_id).finish(f"I fetched {len(invoices)} invoices.")
