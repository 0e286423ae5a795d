"""Which requests Chromium should stop for a closer look. This module does no I/O.

Each stop costs a round trip, and Chromium's own patterns know no method, letter case or encoding. So these are the
narrowest ones that still catch every request that a rule could match.
"""

import itertools
import re
from collections.abc import Iterable, Iterator

from handover.protocol.approvals import Rule
from handover.protocol.host import Json

# Chromium watches only pages that were opened while it had a pattern, so there is always this one.
NEVER = {"urlPattern": "never:"}
# Pictures, scripts, styles, fonts and media can only GET.
SENDING_TYPES = ("Document", "XHR", "Ping", "CSPViolationReport", "Other")
LETTERS = 3


def patterns_for(rules: Iterable[str], *, of_every_type: bool) -> list[Json]:
    found = set()
    for rule in map(Rule.parse, rules):
        sends = rule.methods and "GET" not in rule.methods and not of_every_type
        found |= set(itertools.product(globs_of(rule), SENDING_TYPES if sends else [""]))
    return [NEVER, *({"urlPattern": glob} | ({"resourceType": type} if type else {}) for glob, type in sorted(found))]


def globs_of(rule: Rule) -> Iterator[str]:
    """An address that matches has the path's longest word in some letter case, unless part of it is encoded."""
    host = f"*{rule.site.name}" if rule.site and rule.site.name else ""
    word = max(re.findall("[a-z0-9]+", rule.path), key=len, default="")[:LETTERS]
    yield f"http{host}*%*"
    for letters in itertools.product(*({letter, letter.upper()} for letter in word)):
        yield f"http{host}*{''.join(letters)}*"
