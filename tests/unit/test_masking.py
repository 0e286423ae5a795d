import pytest

from handover.host.page.secrets.masking import cut_urls, mask_parameters, mask_text


@pytest.mark.parametrize(
    ("text", "secret", "masked"),
    [
        ("Wrong password: xhunter22x", "hunter22", "Wrong password: x[hidden]x"),
        ("/go?p=a+b%26c%21d", "a b&c!d", "/go?p=[hidden]"),
        ("/go?p=a%20b%26c!d", "a b&c!d", "/go?p=[hidden]"),
        ('- text: "say \\"hi\\" now"', 'say "hi" now', '- text: "[hidden]"'),
        ("Card 4242 4242 4242 4242.", "4242424242424242", "Card [hidden]."),
        ("Code 123456", "123 456", "Code [hidden]"),
        ("The CVV 737 is wrong", "737", "The CVV [hidden] is wrong"),
        ("17370, [ref=e737], 737.50 and 1,737", "737", "17370, [ref=e737], 737.50 and 1,737"),
        ("Page 1 of 2", "1", "Page 1 of 2"),
    ],
)
def test_a_secret_is_hidden_however_it_is_written(text, secret, masked):
    assert mask_text(text, [secret]) == masked


def test_even_one_character_is_hidden_as_a_whole_parameter():
    assert mask_parameters("/v?d1=7&n=77#d=7", {"7"}) == "/v?d1=[hidden]&n=77#d=[hidden]"


def test_an_error_names_addresses_without_their_query():
    assert cut_urls("at http://a/cb?code=X#t=Y and wss://b/s?token=Z.") == "at http://a/cb and wss://b/s"
