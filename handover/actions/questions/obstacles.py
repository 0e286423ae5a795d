"""Why a sign-in needs a person. The agent reads this too, so it never quotes a page."""

from handover.models import Credential

NO_CREDENTIAL = "No stored credential is for this site."
NO_SITE = "No page of a site was open, and no credential was named."
SEVERAL = "Several stored credentials are for this site, so none was tried."
TAKEN = "A person stepped in before it had finished."
WHY_UNUSABLE = {
    Credential.Status.REFUSED: "It was refused before, and has not been mended.",
    Credential.Status.UNCONFIRMED: "Nothing showed whether its last sign-in worked, and nobody has said so yet.",
    Credential.Status.EXPIRED: "It has expired.",
    Credential.Status.UNREADABLE: "The key that it was encrypted with is missing.",
}


def obstacle_text(credential: Credential | None, why: str) -> str:
    which = f" “{credential}”" if credential else ""
    return f"The stored credential{which} was not enough. {why}"[:400]


def why_unusable(credential: Credential) -> str:
    return obstacle_text(credential, WHY_UNUSABLE[Credential.Status(credential.status)])
