"""Read amounts of money as people write them: "Rp1,2 juta", "$1,299.99", "1.299,99 €"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

# Codes that are also words or common abbreviations (ALL, TOP, CUP, PEN) are left out.
_CODES = """
AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JOD
JPY KES KRW KWD KZT LKR MAD MXN MYR NGN NOK NPR NZD OMR BHD PHP PKR PLN QAR RON RSD RUB SAR SEK
SGD THB TRY TWD UAH USD VND ZAR
"""
_BEFORE_ONLY = {
    "US$": "USD", "US $": "USD", "U$S": "USD", "A$": "AUD", "AU$": "AUD", "AU $": "AUD",
    "C$": "CAD", "CA$": "CAD", "CAD$": "CAD", "CDN$": "CAD", "NZ$": "NZD", "S$": "SGD",
    "SG$": "SGD", "HK$": "HKD", "NT$": "TWD", "MX$": "MXN", "R$": "BRL", "CN¥": "CNY",
    "JP¥": "JPY", "Rp": "IDR", "Rp.": "IDR", "RP": "IDR", "rp": "IDR", "RM": "MYR", "Rs": "INR",
    "Rs.": "INR", "Fr.": "CHF", "R": "ZAR",
}  # fmt: skip
_EITHER_SIDE = {
    "$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "￥": "JPY", "₹": "INR", "₩": "KRW",
    "₽": "RUB", "₺": "TRY", "₫": "VND", "฿": "THB", "₱": "PHP", "₪": "ILS", "₴": "UAH",
    "₦": "NGN", "kr": "", "kr.": "", "RMB": "CNY",
} | {code: code for code in _CODES.split()}  # fmt: skip
_AFTER_ONLY = {
    "dollars": "USD", "dollar": "USD", "dolar": "USD", "US dollars": "USD", "euros": "EUR",
    "euro": "EUR", "Euro": "EUR", "rupiah": "IDR", "Rupiah": "IDR", "rupees": "INR", "yen": "JPY",
    "yuan": "CNY", "ringgit": "MYR", "baht": "THB", "zł": "PLN", "Kč": "CZK", "Ft": "",
    "TL": "TRY", "руб": "RUB", "đ": "VND", "円": "JPY", "元": "CNY", "원": "KRW",
}  # fmt: skip
_CURRENCIES = _BEFORE_ONLY | _EITHER_SIDE | _AFTER_ONLY | {"R": ""}

# What a sign means on a country's own sites. A sign with no usual meaning ("") needs one of these.
_DOLLARS = {
    "au": "AUD", "ca": "CAD", "nz": "NZD", "sg": "SGD", "hk": "HKD", "tw": "TWD", "mx": "MXN",
    "ar": "ARS", "cl": "CLP",
}  # fmt: skip
_LOCAL = {
    "$": _DOLLARS,
    "dollar": _DOLLARS,
    "¥": {"cn": "CNY"},
    "￥": {"cn": "CNY"},
    "元": {"tw": "TWD", "hk": "HKD"},
    "kr": {"se": "SEK", "no": "NOK", "dk": "DKK", "is": "ISK"},
    "R": {"za": "ZAR"},
    "Rs": {"pk": "PKR", "lk": "LKR", "np": "NPR"},
    "Ft": {"hu": "HUF"},
}
_THREE_DECIMALS = {"KWD", "BHD", "OMR", "JOD"}
_SCALES = {
    "k": 3, "rb": 3, "ribu": 3, "ribuan": 3, "thousand": 3, "万": 4, "만": 4, "lakh": 5, "lakhs": 5,
    "m": 6, "mn": 6, "million": 6, "mio": 6, "jt": 6, "juta": 6, "jutaan": 6, "crore": 7,
    "b": 9, "bn": 9, "billion": 9, "miliar": 9, "milyar": 9, "trillion": 12, "triliun": 12,
}  # fmt: skip

_SPACE = "[ \u00a0\u202f\u2009]"
_NUMBER = (
    r"(?:[0-9]{1,2}(?:,[0-9]{2}){1,3},[0-9]{3}(?:\.[0-9]{1,2})?"
    r"|[1-9][0-9]{0,2}(?:[.,'’\u00a0\u202f\u2009][0-9]{3}){1,4}(?:[.,][0-9]{1,3})?"
    r"|[1-9][0-9]{0,2}(?: [0-9]{3}){1,3}(?:[.,][0-9]{1,2})?"
    r"|[0-9]{1,12}(?:[.,][0-9]{1,6})?)(?![0-9]|[.,][0-9])"
)


@dataclass(frozen=True)
class Money:
    amount: float
    currency: str  # ISO 4217
    start: int  # both ends of a range have the offsets of the whole range
    end: int


def find_money(text: str, country: str = "") -> Iterator[Money]:
    """Each amount that has a currency, in order. `country` ("au") settles signs such as "$"."""
    position = 0
    while match := _pattern().search(text, position):
        found = _read(match, country)
        yield from found
        position = found[0].end if found else match.end("low")


@cache
def _pattern() -> re.Pattern[str]:
    def any_of(signs: dict[str, str] | dict[str, int]) -> str:
        return "|".join(map(re.escape, sorted(signs, key=len, reverse=True)))

    before, after = any_of(_BEFORE_ONLY | _EITHER_SIDE), any_of(_EITHER_SIDE | _AFTER_ONLY)
    # A single letter must touch its number: "$5m" is millions, "$5 m" could be metres.
    scale = rf"(?:{_SPACE}(?![kmb]\b))?(?i:{any_of(_SCALES)})(?![A-Za-z])"

    def amount(name: str) -> str:
        return (
            rf"(?:(?P<{name}_before>{before}){_SPACE}?)?"
            rf"(?P<{name}>{_NUMBER})(?:[.,][-–—]{{1,2}}(?![0-9]))?(?P<{name}_scale>{scale})?"
            # A sign that touches the next number belongs to that one: "2 $10 cards".
            rf"(?:{_SPACE}?(?P<{name}_after>{after})(?![A-Za-z0-9]))?"
        )

    dash = rf"{_SPACE}?[-–—~]{_SPACE}?| (?:to|sampai|hingga|s/d|bis) "
    return re.compile(
        rf"(?<![A-Za-z0-9])(?<![0-9][.,]){amount('low')}(?:(?:{dash}){amount('high')})?"
    )


def _read(match: re.Match[str], country: str) -> list[Money]:
    low_currency = _currency(match, "low", country)
    if match["high"]:
        high_currency = _currency(match, "high", country)
        # "10-15 €" shares its sign, but in "iPhone 15 - $799" the first number is no amount.
        shares = not match["high_before"] and " - " not in match[0] and " – " not in match[0]
        currency = low_currency or (high_currency if shares else "")
        if currency and high_currency in ("", currency) and (ends := _range(match, currency)):
            return [Money(amount, currency, *match.span()) for amount in ends]
    if not low_currency:
        return []
    amount = _value(match["low"], match["low_scale"], low_currency)
    end = max(match.end("low"), match.end("low_scale"))
    # "$10 €9" is two amounts, but "$10 CAD" is one.
    if match["low_after"] and _sign(match, "low") == match["low_after"]:
        end = match.end("low_after")
    elif not match["high"] and not match["low_after"]:
        end = match.end()
    return [Money(amount, low_currency, match.start(), end)]


def _range(match: re.Match[str], currency: str) -> tuple[float, float] | None:
    high = _value(match["high"], match["high_scale"], currency)
    low = _value(match["low"], match["low_scale"] or match["high_scale"], currency)
    if low > high:  # "Rp800.000-1,2 juta": the scale is not shared
        low = _value(match["low"], match["low_scale"], currency)
    if match.string[match.end() : match.end() + 2].lstrip().startswith("%"):
        return None
    signed = match["high_before"] or match["high_after"]
    if not signed and re.search(r"\s[-–—]\s", match[0]) and high > 3 * low:
        return None  # "$20 - 500 sheets"
    return (low, high) if low < high else None


def _sign(match: re.Match[str], name: str) -> str:
    before, after = match[f"{name}_before"] or "", match[f"{name}_after"] or ""
    names_the_sign = before in ("$", "¥", "€", "£") and after in _CODES.split()
    return after if names_the_sign or not before else before


def _currency(match: re.Match[str], name: str, country: str) -> str:
    sign = _sign(match, name)
    if sign in ("PHP", "TRY", "RM", "COP") and len(match[name]) < 4 and match[name][-1] != "0":
        return "" if sign != "RM" else "MYR"  # "PHP 8.3", "COP 29"
    local = _LOCAL.get(sign.rstrip(".").replace("dollars", "dollar"), {})
    return local.get(country) or _CURRENCIES.get(sign, "")


def _value(number: str, scale: str | None, currency: str) -> float:
    *groups, last = re.split(r"[^0-9]", number)
    marks = re.findall(r"[^0-9]", number)
    if not marks or marks[-1] not in ".,":
        has_fraction = False
    elif len(last) != 3 or groups[0] == "0" or len(groups[0]) > 3 or len(set(marks)) > 1:
        has_fraction = True
    else:
        # One mark and three digits are thousands, except in "$3.459" a gallon and "KWD 1.250".
        decimal_point = currency in _THREE_DECIMALS or currency in ("USD", "GBP")
        has_fraction = marks == ["."] and decimal_point
    digits = "".join(groups) + ("." if has_fraction else "") + last
    return float(Decimal(digits).scaleb(_SCALES[scale.strip().lower()] if scale else 0))
