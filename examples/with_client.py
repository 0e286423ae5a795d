"""Sign in with a person's help, and keep the login for the next run. Usage: with_client.py URL"""

import sys

from handover_client import Client

with Client() as client:
    space = client.spaces.use_or_create("portal", profile="portal")
    space.navigate(sys.argv[1])
    while "Password" in (page := space.snapshot()["snapshot"]):
        space.hand_off("Please sign in", reason="auth").wait()
    print(page)
    space.complete()
