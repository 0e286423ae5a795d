"""The pure parts of a sealed sign-in: finding copies of a secret, and reading what people give for a credential."""

import base64
import json
from http.cookies import SimpleCookie
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handover.host.sealed.cleaning import SecretFinder
from handover.host.sealed.typed import Typed
from handover.protocol import authenticators
from handover.protocol.addresses import secure_origin

ENCODINGS = [
    quote,
    quote_plus,
    json.dumps,
    lambda text: base64.b64encode(text.encode()).decode(),
    lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    lambda text: text.encode().hex(),
]
RFC_KEY = base64.b32encode(b"12345678901234567890").decode()


@given(
    st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=6, max_size=20),
    st.lists(st.tuples(st.sampled_from(ENCODINGS), st.text("abc:", max_size=4)), max_size=3),
)
def test_a_secret_is_found_under_layers_of_encoding(secret, layers):
    text = secret
    for encode, before in layers:
        text = encode(f"{before}{text};")
    assert SecretFinder([secret]).is_in(f"token={text}")


def test_a_python_frameworks_cookie_is_read_and_other_values_are_left_alone():
    finder = SecretFinder(['päss, "word"'])
    assert finder.is_in(SimpleCookie().value_encode('päss, "word"')[1])
    assert not finder.is_in("eyJhbGciOiJIUzI1NiJ9.e30.0123456789abcdef %zz \\u12")


@pytest.mark.parametrize(
    ("url", "cleaned"),
    [
        ("https://a.example/in?tab=1&p=s3%26cret#top", "https://a.example/in?tab=1#top"),
        ("https://a.example/in?p=s3&cret&tab=1", "https://a.example/in"),
        ("https://a.example/s3%26cret/home?tab=1", "https://a.example/"),
        ("https://ada:s3%26cret@a.example/home", "https://a.example/home"),
        ("data:text/html,s3&cret", ""),
    ],
)
def test_an_address_loses_only_what_it_must(url, cleaned):
    assert SecretFinder(["s3&cret"]).clean_url(url) == cleaned


def test_an_address_does_not_say_which_of_the_agents_own_guesses_was_right():
    secrets = SecretFinder(["hunter2", "914273"], "https://a.example/login?next=%2F%3Fa%3Dletmein%26b%3Dhunter2")
    assert (
        secrets.clean_url("https://a.example/?a=letmein&b=hunter2&c=914273") == "https://a.example/?a=letmein&b=hunter2"
    )
    assert secrets.is_in("hunter2")


def test_a_mistyped_password_is_a_secret_too():
    typed = Typed()
    for value in ("hun", "huntre2", "hunt", "hunte", "hunter2"):
        typed.add_secret("field", value, "https://a.example")
    assert typed.secrets == {"huntre2", "hunter2"}


@pytest.mark.parametrize(
    ("text", "code"),  # from RFC 6238, at 59 seconds
    [
        (RFC_KEY, "287082"),
        (f" {RFC_KEY[:16].lower()} - {RFC_KEY[16:]}==\n", "287082"),
        (f"otpauth://totp/Old%20name:ada?issuer=New&secret={RFC_KEY.lower()}&digits=8&algorithm=sha1", "94287082"),
    ],
)
def test_an_authenticators_key_as_people_copy_it(text, code):
    assert authenticators.code_maker(authenticators.read_key(text)).at(59) == code


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (RFC_KEY[:12], "Copy all of it"),
        ("otpauth://totp/ada", "Copy all of it"),
        (f"otpauth://hotp/ada?secret={RFC_KEY}", "change with time"),
        (f"otpauth://totp/ada?secret={RFC_KEY}&period=0", "settings"),
        (f"otpauth://totp/ada?secret={RFC_KEY}&digits=many", "settings"),
        ("otpauth-migration://offline?data=CjEK", "several accounts"),
    ],
)
def test_a_key_that_cannot_work_is_explained(text, said):
    with pytest.raises(ValueError, match=said):
        authenticators.read_key(text)


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        ("Bank.Example/login", "https://bank.example"),
        ("https://bank.example:443/", "https://bank.example"),
        ("https://b\u0430nk.example", "https://xn--bnk-6cd.example"),
        ("http://localhost:8000", "http://localhost:8000"),
    ],
)
def test_a_site_as_people_type_it(text, origin):
    assert secure_origin(text) == origin
