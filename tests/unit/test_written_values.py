"""Dates and numbers as people write them, and whether a field's value still says what it was given."""

import pytest

from handover.host.tools.acting.values import comparing, dates, numbers

MONTHS = {"march": 3, "märz": 3, "april": 4, "june": 6, "juin": 6, "juillet": 7, "september": 9}
AMERICAN, BRITISH = dates.Conventions(False, MONTHS, 2027), dates.Conventions(True, MONTHS, 2027)
SPELLINGS = {
    (
        "date",
        "2027-03-31",
    ): "2027-03-31|03/31/2027|31/03/2027|31.03.2027|31. 3. 2027|31 March 2027|March 31st, 2027| 2027/3/31 "
    "|31-MAR-2027|31. März 2027|Wednesday, the 31st of March 2027|2027年3月31日|20270331|03312027|3-31-2027"
    "|31.03.27|03/31/27|31-MAR-27",
    ("date", "2027-04-03"): "03.04.2027|3 Apr 2027|April 3, 2027|2027-04-03",
    ("date", "2027-04-04"): "04/04/2027",
    ("time", "14:30"): "14:30|2:30 PM|2.30pm|02:30 p.m.|14h30|14.30 Uhr|1430",
    ("time", "00:00"): "12 am|0:00",
    ("time", "12:05:09.5"): "12:05:09.5 pm",
    ("datetime-local", "2027-03-31T14:30"): "2027-03-31T14:30|2027-03-31 14:30:00|03/31/2027, 02:30 PM|31.03.2027 14.30"
    "|31 March 2027 at 2:30pm",
    ("month", "2027-09"): "2027-09|09/2027|9.2027|September 2027|Sept. 2027",
    ("week", "2027-W03"): "2027-W03|Week 03, 2027|KW 3 2027|2027w3|3/2027",
}
NOT_UNDERSTOOD = {
    "date": "tomorrow|31.03.85|02/30/2027|March 2027|31 Jui 2027|2027-03-31T10:00|2027-31-03|31.03.2027.5|"
    + "9" * 5000,
    "time": "14|25:00|13 pm|14:61|noon|14:30 CET",
    "datetime-local": "2027-03-31|31.03.2027|2027-03-31T14:30Z|2027-03-31T14:30+02:00|14:30",
    "month": "13/2027|03/27|2027-03-31",
    "week": "2027-W53|2027-W00|2027-03-31",
}


@pytest.mark.parametrize(("kind", "spelled"), SPELLINGS)
def test_a_date_is_taken_as_people_write_it(kind, spelled):
    for text in SPELLINGS[kind, spelled].split("|"):
        assert dates.spell(kind, text, AMERICAN) == dates.spell(kind, text, BRITISH) == spelled, text


@pytest.mark.parametrize("kind", NOT_UNDERSTOOD)
def test_anything_else_is_refused_with_an_example(kind):
    for text in NOT_UNDERSTOOD[kind].split("|"):
        with pytest.raises(ValueError, match=r"Write (it|them) like"):
            dates.spell(kind, text, AMERICAN)


def test_a_date_with_two_readings_is_taken_only_where_the_browser_shows_the_day_first():
    with pytest.raises(ValueError, match="2027-03-04 for 4 March or 2027-04-03 for 3 April"):
        dates.spell("date", "03/04/2027", AMERICAN)
    assert dates.spell("date", "03/04/2027", BRITISH) == "2027-04-03"
    for text, conventions in (("31/03/27", AMERICAN), ("27-03-31", BRITISH)):
        with pytest.raises(ValueError, match=r"2027-03-31 for 31 March or 2031-03-27"):
            dates.spell("date", text, conventions)


def test_numbers():
    for text in ("1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1\u202f234,5", "1\u2019234.5", " +1234.5 "):
        assert numbers.spell(text) == "1234.5", text
    others = {"0,125": "0.125", "\u22125": "-5", "1.234": "1.234", "1,234,567": "1234567", "12,34,567.8": "1234567.8"}
    others |= {"$1,200.50": "1200.50", "-$5": "-5", "1.200,50 €": "1200.50"}
    with pytest.raises(ValueError, match="two ways"):
        numbers.spell("€1.200")
    assert {text: numbers.spell(text) for text in others} == others
    with pytest.raises(ValueError, match=r"Write 1234 or 1\.234"):
        numbers.spell("1,234")
    for text in ("", "-", "12 EUR", "1$2", "$", "1,2,3", "1.234,567.8", "12 34"):
        with pytest.raises(ValueError, match="only a number"):
            numbers.spell(text)


def test_a_mask_may_respell_a_text_but_not_change_what_it_says():
    same = {"5551234567": "+1 (555) 123-4567", "de89 3704": "DE893704", "1250": "$1,250.00", "3/4/2027": "03/04/2027"}
    assert [given for given, held in same.items() if not comparing.says_the_same(held, given)] == []
    other = {"DE893704": "DE89 37", "12.5": "125", "1250": "12.50", "-5": "5", "2027-03-31": "20/27/0331", "a": ""}
    assert [given for given, held in other.items() if comparing.says_the_same(held, given)] == []
