"""What a signed-in page looks like: digests of its address and of its headings and controls. This module does no I/O.

A look is stored with the credential, so it keeps none of the page's text.
"""

import hashlib
import re
from collections.abc import Collection

from handover.host.verdict.observed import Complaint
from handover.protocol.host import Json

MOST_MARKS = 40
# A part of a path with a digit in it is an id or a date, which differs from one sign-in to the next.
VARYING = re.compile(r"(?<=[^/]/)[^/]*\d[^/]*")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def marks_of(labels: Collection[str]) -> list[str]:
    return list(dict.fromkeys(digest(re.sub(r"\d+", "", label)) for label in labels))


def look_of(address: str, labels: Collection[str], complaint: Complaint | None) -> Json:
    """`labels` are those that the sign-in's own pages did not have. With none, there is nothing to know it by."""
    marks = marks_of(labels)[:MOST_MARKS]
    return {"address": digest(VARYING.sub("", address)), "marks": marks, "complaint": complaint} if marks else {}


def resembles(look: Json, address: str, labels: Collection[str], complaint: Complaint | None) -> bool:
    """Whether a page is at that address, has most of those marks, and has no complaint that the look had not."""
    if look["address"] != digest(VARYING.sub("", address)) or complaint not in (None, look["complaint"]):
        return False
    return 2 * len(set(look["marks"]) & set(marks_of(labels))) > len(look["marks"])
