"""Codes as people get them."""

import time
from email.message import EmailMessage
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handover.actions.signing_in.code_use import checked_code
from handover.protocol.errors import Problem
from handover.protocol.messages.codes import as_typed, codes_in
from handover.protocol.messages.message import from_email, from_text
from handover.protocol.messages.reading import found_in

FOOTER = (
    "\n\nQuestions? Call +1 (415) 555-0132 or 0800 123 4567.\n© 2027 Acme Inc, 1600 Main Street, Springfield, CA 94043"
)
ONE_CODE = {
    "482913": [
        "482913",
        "Your code is 482913.",
        "Your verification code is: 482 913",
        "Your code: 482-913",
        "Your code is 48 29 13",
        "Your code is 4 8 2 9 1 3",
        "Your code is 482\u00a0913",
        "Your code is 482\u2011913",
        "Your code is 4\u200b82\u200b913",
        "Your code is **482913**",
        "482913 is your Acme code. It expires in 10 minutes.",
        "G-482913 is your Google verification code.",
        "Use 482913 to sign in to Acme",
        "<#> Your Acme code is 482913\nFA+9qCX9VSu",
        "Enter 111111 nowhere.\n\n@portal.example.com #482913",
        "Your 6-digit code for order 77120045 is 482913, valid until 2027-01-02 13:45 (02.01.2027).",
        "Order #556677 of 01/02/2027 for $1250. Your one-time password is 482913.",
        "Order number: 556677\nInvoice no. 998877\nCode: 482913\nReference 123456",
        "Your code:\n\n482913\n\nOrder number\n556677",
        "The code for your account is 482913",
        "OTP for the card ending in 4412 is 482913. Not you? Call 18005550132.",
        "Your code is 482913, valid for 1800 seconds. Use promo code SAVE20 today!",
        "Hello ada1984, your code is 482913. It was asked for from 203.0.113.7 with Chrome 140.0.7339.",
        "Your code is 482913. Again, 482 913. See https://example.com/help/204981?id=774411",
        "Your code for PAYPAL is 482913",
        "Ihr Bestätigungscode lautet 482 913. Bestellnummer: 556677",
        "Tu código de verificación es 482913. Pedido n.º 556677",
        "Votre code de vérification est le 482913. Commande n° 556677",
        "Il tuo codice di verifica è 482913. Ordine 556677",
        "Seu código de acesso é 482913. Pedido 556677",
        "Je verificatiecode is 482913. Bestelnummer 556677",
        "Twój kod weryfikacyjny to 482913. Zamówienie nr 556677",
        "Ваш код подтверждения: 482913. Заказ № 556677",
        "Doğrulama kodunuz: 482913. Sipariş no: 556677",
        "認証コードは４８２９１３です。注文番号：556677",
        "【某某】您的验证码482913，5分钟内有效。订单号556677",
        "[Web발신] 인증번호 [482913]를 입력해 주세요. 주문번호 556677",
        "کد تایید شما: ۴۸۲۹۱۳\nشماره سفارش ۵۵۶۶۷۷",
    ],
    "661234": ["Your code is 661234. If you did not ask for it, reset your password."],
    "0042": ["Your PIN is 0042"],
    "2027": ["Your code is 2027"],
    "48291377": ["Security code: 4829 1377"],
    "K7Q2ZP": ["Your code is K7Q2ZP", "Your code is K7Q 2ZP", "Enter this code:\nK7Q2ZP\nTHANK YOU"],
    "a8f3k2": ["Your login code: a8f3k2"],
    "BCDF-GHJK": [
        "Your sign-in code is listed below. Please enter it in your open browser window.\n\nBCDF-GHJK",
        "[portal:8443] Sign-In Code\nHello from portal:8443!\nHere is your code.\n\nBCDF-GHJK",
    ],
    "XKQWTZ": ["Your code is XKQWTZ.", "XKQWTZ is your code"],
    "QRS-7TV": ["Confirmation code: QRS-7TV"],
}


def read(text):
    return codes_in(from_text("", text).text)


@pytest.mark.parametrize("code", ONE_CODE)
def test_the_code_is_found_among_other_numbers(code):
    assert {text: found for text in ONE_CODE[code] if (found := read(text)) != [code]} == {}
    assert {text: found for text in ONE_CODE[code][1:] if (found := read(text + FOOTER)) != [code]} == {}


def test_two_candidates_are_both_given():
    for text in (
        "Your code is 482913 or 771204.",
        "Your codes: 482913, 771204",
        "Your code is 482913. Your code is 771204.",
        "Your code:\n482913\n771204",
        "Use 482913 or 771204 to sign in",
        "Your codes are 482913 771204",
    ):
        assert read(text) == ["482913", "771204"], text


def test_a_message_with_no_code_gives_none():
    for text in (
        "Your order 556677 has shipped.",
        "Your order number is 556677",
        "Use promo code SAVE20 before 2027-01-31.",
        "Your zip code is 94043",
        "771234 is your code to approve a payment of EUR 950.00 to J Smith.",
        "Your password reset code is 661234.",
        "Use this code to reset your password:\n661234",
        "We will never ask for your code.\nSIGN IN\nWELCOME" + FOOTER,
        "New sign-in on 2 January 2027 at 13:45 from 203.0.113.7",
        "Your balance is $120450.",
        "",
    ):
        assert read(text) == [], text


def mail(subject="Hello", plain=None, html=None, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "Acme <no-reply@example.com>", subject
    message.set_content(plain or "See the HTML part.", **options)
    if html:
        message.add_alternative(html, subtype="html", **options)
    return message


def test_emails_in_their_encodings_and_layouts():
    boxes = "".join(f"<td>\n  <b>{digit}</b>\n</td>" for digit in "482913")
    style = "<head><title>Code 111111</title><style>.code { color: #333333 }</style></head><!-- code 222222 -->"
    with_a_file = mail(plain="Your code is 482913")
    with_a_file.add_attachment("Your code is 771204", filename="old.txt")
    for message in (
        mail("482913 is your code"),
        mail("Ваш код: 482913"),
        mail(plain="Ihr Bestätigungscode: 482913" + FOOTER, charset="latin-1", cte="quoted-printable"),
        mail(plain="認証コード：482913", charset="iso-2022-jp"),
        mail(plain="Your code is 482913", html="<p>Your code is <b>482</b>&nbsp;<b>913</b>", cte="base64"),
        mail(html=f"{style}<p style='color:#444444'>Your\n code:</p><table><tr>{boxes}</table>{FOOTER}"),
        mail(html="<table><tr><td>Order<td>556677<tr><td>Code<td><span>482</span><span>913</span></table>"),
        mail(html="<div>" * 3000 + "Your code is &#52;82913"),
        with_a_file,
    ):
        for raw in (message.as_bytes(), message.as_bytes().replace(b"\n", b"\r\n")):
            assert codes_in(from_email(raw).text) == ["482913"], raw[:600]


def test_a_mail_from_a_backlog_gives_no_code():
    def found(minutes_ago):
        (message := mail("Your code is 482913"))["Date"] = formatdate(time.time() - 60 * minutes_ago, localtime=True)
        return found_in(from_email(message.as_bytes()), ["example.com"], []).codes

    assert (found(2), found(60)) == (["482913"], [])


def test_a_person_may_paste_the_whole_message():
    assert checked_code("Your code is 482 008.") == checked_code("482-008") == "482008"
    for text in ("12", "Your code is 482008 or 771204"):
        with pytest.raises(Problem, match="Give only the code"):
            checked_code(text)


def test_what_a_person_types_is_tidied_in_the_same_way():
    assert {as_typed(each) for each in (" 482913\n", "482 913", "482-913", "G-482913", "４８２９１３", "482913.")} == {
        "482913"
    }


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(["From", "To", "Subject", "Content-Type", "Content-Transfer-Encoding"]), st.text(), st.binary())
def test_no_message_raises(header, value, body):
    codes_in(from_email(f"{header}: {value}\n\n".encode() + body).text)
