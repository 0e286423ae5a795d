"""Exported logins, as they are really saved."""

import json

import pytest

from handover.protocol.errors import Problem
from handover.protocol.logins.importing import read_login_file

NOW = 1_800_000_000
SESSION = {"name": "sid", "value": "a=b", "domain": ".shop.example", "path": "/", "secure": True, "httpOnly": True}
CLEAN = [
    SESSION | {"expires": 1_900_000_000},
    SESSION | {"name": "empty", "value": "", "domain": "shop.example", "secure": False, "httpOnly": False},
]
LINES = ["#HttpOnly_.shop.example\tTRUE\t/\tTRUE\t1900000000\tsid\ta=b", "shop.example\tFALSE\t/\tFALSE\t0\tempty\t"]
TEXT = "\n".join(["# Netscape HTTP Cookie File", "", *LINES, "old.example\tTRUE\t/\tFALSE\t1\tgone\tx", ""])
EXTENSION = [
    SESSION
    | {"expirationDate": 1_900_000_000.0, "hostOnly": False, "session": False, "sameSite": "unspecified", "id": 1},
    {"name": "empty", "value": "", "domain": "shop.example", "hostOnly": True, "session": True, "sameSite": None},
]
QUICK_MANAGER = [
    {
        "Host raw": "https://.shop.example/",
        "Name raw": "sid",
        "Content raw": "a=b",
        "Path raw": "/",
        "Expires raw": "1900000000",
    }
    | {"Send for raw": "true", "HTTP only raw": "true", "This domain only raw": "false"},
    {
        "Host raw": "http://shop.example/",
        "Name raw": "empty",
        "Content raw": "",
        "Expires raw": "0",
        "SameSite raw": "no_restriction",
    },
]


def cookies(content):
    login = read_login_file(content.encode() if isinstance(content, str) else content, NOW)
    return list(login.entries.values())


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\t", "    "),
        TEXT.replace("TRUE", "true").replace("shop", "Shop").replace("1900000000", "1900000000000"),
        "\r".join(["Cookies of the shop", *LINES]),
        json.dumps({"cookies": [CLEAN[0], CLEAN[1] | {"expires": -1}], "origins": []}),
        json.dumps(EXTENSION, indent=2).encode("utf-8-sig"),
        json.dumps({"url": "https://shop.example", "cookies": EXTENSION}),
        json.dumps(QUICK_MANAGER),
        json.dumps([SESSION | {"expires": "2030-03-17T17:46:40Z"}, CLEAN[1]]),
    ],
    ids=range(11),
)
def test_each_form_gives_the_same_cookies(content):
    assert cookies(content) == CLEAN


def test_same_site_and_a_fractional_expiry():
    [cookie] = cookies(json.dumps([SESSION | {"sameSite": "no_restriction", "expirationDate": 1_900_000_000.25}]))
    assert (cookie["sameSite"], cookie["expires"]) == ("None", 1_900_000_000.25)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT + "shop.example\tTRUE\t/\n", "Line 6: a cookie has a domain"),
        (TEXT.replace("1900000000", "soon"), "Line 3: this cookie's expiry"),
        ('[\n{"name": "a",\n}]', "Line 3: this is not JSON"),
        (json.dumps([SESSION, {"name": "a"}], indent=1), "Line 10: this cookie has no value"),
        (json.dumps({"cookies": [SESSION | {"value": "a\r\nb"}]}, indent=1), "Line 3: this cookie has a character"),
        (json.dumps({"origins": [{"origin": "file:///x"}]}, indent=1), "Line 3: this is not an http"),
        (json.dumps([SESSION | {"domain": "a b"}]), "Line 1: this cookie's domain"),
        (json.dumps([SESSION | {"expires": 5}]), "has expired"),
        ("[" * 100_000, "nested too deeply"),
        ("{}", "has no login"),
        (b"", "has no login"),
    ],
    ids=range(11),
)
def test_a_bad_file_names_its_line(content, cause):
    with pytest.raises(Problem, match=cause):
        cookies(content)


@pytest.mark.parametrize(
    ("written", "top_level_site", "is_cross_site"),
    [
        ({"partitionKey": {"topLevelSite": "https://shop.example", "hasCrossSiteAncestor": False}}, "shop", False),
        ({"partitionKey": {"topLevelSite": "https://shop.example", "hasCrossSiteAncestor": True}}, "shop", True),
        ({"partitionKey": "https://shop.example", "_crHasCrossSiteAncestor": False}, "shop", False),
        ({"partitionKey": "https://shop.example", "_crHasCrossSiteAncestor": True}, "shop", True),
        ({"partitionKey": {"sourceOrigin": "https://shop.example", "hasCrossSiteAncestor": False}}, "shop", False),
        ({"partitionKey": {"topLevelSite": "https://shop.example"}}, "shop", False),
        ({"partitionKey": "https://news.example"}, "news", True),
    ],
)
def test_a_partitioned_cookie_keeps_its_partition(written, top_level_site, is_cross_site):
    [cookie] = read_login_file(json.dumps([SESSION | written]).encode(), NOW).entries.values()
    site = f"https://{top_level_site}.example"
    assert cookie["partitionKey"] == {"topLevelSite": site, "hasCrossSiteAncestor": is_cross_site}


def test_a_sites_two_partitions_each_keep_their_cookie():
    partitions = [{"topLevelSite": "https://shop.example", "hasCrossSiteAncestor": each} for each in (False, True)]
    login = read_login_file(json.dumps([SESSION | {"partitionKey": each} for each in partitions]).encode(), NOW)
    assert [cookie["partitionKey"] for cookie in login.entries.values()] == partitions


def test_a_partition_that_is_no_address_is_refused():
    with pytest.raises(Problem, match="Line 1"):
        read_login_file(json.dumps([SESSION | {"partitionKey": "https://["}]).encode(), NOW)
