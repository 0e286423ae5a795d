"""The words that sign-in pages are understood by."""

import pytest

from handover.protocol import words

ENGLISH_ONLY = {"brand"}


def test_every_language_has_every_category():
    assert len(words.LANGUAGES) >= 12
    for name, language in words.LANGUAGES.items():
        assert set(language) | ENGLISH_ONLY == set(words.CATEGORIES) | ENGLISH_ONLY, name
    for category in words.CATEGORIES:
        assert not any(words.says(category, text) for text in ("", "qqq", "qqq 7 猫")), category


@pytest.mark.parametrize(
    ("category", "text"),
    [
        ("sign_in", "LOG-IN"),
        ("sign_in", "btnSignIn"),
        ("sign_in", "INICIAR SESION"),
        ("sign_in", "GİRİŞ YAP"),
        ("sign_out", "ÇIKIŞ"),
        ("sign_out", "Se déconnecter"),
        ("password", "HASŁO"),
        ("password", "Anmeldepasswort"),
        ("password", "ﾊﾟｽﾜｰﾄﾞ"),
        ("username", "ログインＩＤ"),
        ("provider", "Googleでログイン"),
        ("code", "mfacode"),
        ("card_code", "cvv2"),
        ("refused", "Неверный логин или пароль."),
        ("refused", "用户名或密码错误"),
        ("refused", "Wrong user name or password"),
    ],
)
def test_words_match_however_they_are_written(category, text):
    assert words.says(category, text)


@pytest.mark.parametrize(
    ("category", "text"),
    [("sign_in", "Design inspiration"), ("code", "Barcode"), ("sign_out", "Blog outline"), ("password", "Passenger")],
)
def test_a_part_of_another_word_does_not_match(category, text):
    assert not words.says(category, text)
