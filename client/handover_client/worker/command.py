"""handover-worker"""

import argparse
import asyncio
import contextlib
import gc
import logging
import os
import sys
from pathlib import Path

from handover_client import HandoverError


def positive(text: str) -> int:
    if not text.strip().isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number above zero")
    return int(text)


def usual_state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "handover-worker")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="handover-worker",
        description="Do the tasks that people type in Handover. Reads HANDOVER_URL, HANDOVER_TOKEN and the "
        "provider's key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY.",
    )
    add = parser.add_argument
    add("--model", required=True, help="anthropic:NAME or openai:NAME. With --base-url, that endpoint's name for it")
    add("--base-url", help="an OpenAI-compatible endpoint, such as http://localhost:11434/v1")
    add("--profile", help="the saved login that every space starts from")
    add("--max-steps", type=positive, default=250, help="model calls for one task (250)")
    add("--history", type=positive, default=160_000, help="characters of earlier steps that the model is sent (160000)")
    add("--state", type=Path, default=usual_state_folder(), help="where unfinished tasks are kept (%(default)s)")
    add("--quiet", action="store_true", help="log only what goes wrong")
    add("--at-once", type=positive, default=3, help="tasks at the same time (3)")
    add("--once", action="store_true", help="do one task, then exit")
    return parser


def main() -> None:
    options = parser().parse_args()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("handover_client").setLevel(logging.WARNING if options.quiet else logging.INFO)
    gc.set_threshold(100_000)  # The providers' libraries define thousands of classes, and leave hardly any garbage.
    try:
        from handover_client.worker.serving import serve
    except ModuleNotFoundError as error:
        sys.exit(f"handover-worker: {error.name} is missing. Install handover-client with its [worker] extra.")
    try:
        with contextlib.suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(serve(options))
    except HandoverError as error:
        sys.exit(f"handover-worker: {error}")
