"""What a message's words say about the numbers and links in it. The words are in `protocol/words/`."""

import re

from handover.protocol.words import pattern, plain, says

LONGEST_FILLER = 3  # letters, as in "is"


def speaks_of_a_code(text: str) -> bool:
    return words_after_code(text) is not None


def words_after_code(text: str) -> list[str] | None:
    """Those after its last word for a code, or None if it has none. A "zip code" is no such word."""
    text = pattern("other_number").sub("0", plain(text))
    ends = [found.end() for category in ("code", "message_code") for found in pattern(category).finditer(text)]
    return text[max(ends) :].split() if ends else None


def words_after_another_label(text: str) -> list[str] | None:
    """If it ends like "order no." or "your account is", the word or two after that label. Otherwise None."""
    *labelled, rest = pattern("other_number").split(plain(text))
    fillers = pattern("number").sub(" ", rest).split()
    are_fillers = len(fillers) <= 2 and all(len(each) <= LONGEST_FILLER and each.isalpha() for each in fillers)
    return fillers if labelled and are_fillers and not speaks_of_a_code(rest) else None


def speaks_of_signing_in(text: str) -> bool:
    return says("sign_in", text) or says("message_sign_in", text)


def is_for_something_else(sentence: str) -> bool:
    """Whether the code in this sentence would approve a payment, or reset a password."""
    return says("other_use", sentence) and not says("sign_in", sentence)


def is_a_word(text: str) -> bool:
    """Such as CODE, or SIGN-IN."""
    words = re.sub(r"\d", "0", plain(text))
    return any(pattern(category).fullmatch(words) for category in ("code", "message_code", "sign_in"))
