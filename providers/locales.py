"""Countries and languages in the forms that engines take."""

from typing import Any


def base(language: str) -> str:
    return language.partition("-")[0]


def region(language: str) -> str | None:
    """The country that a language tag names or, for a Chinese script, implies."""
    last = language.rpartition("-")[2]
    return last if len(last) == 2 and last.isupper() else {"Hans": "CN", "Hant": "TW"}.get(last)


def table(codes: str, **irregular: str) -> dict[str, str]:
    """From our codes to an engine's. Write `nb="no"` where the two differ."""
    return {code: code for code in codes.split()} | irregular


def country_name(code: str) -> str | None:
    import pycountry

    country: Any = pycountry.countries.get(alpha_2=code)
    return country and str(getattr(country, "common_name", country.name))


def _language(code: str) -> Any:
    import pycountry

    return pycountry.languages.get(**{"alpha_2" if len(code) == 2 else "alpha_3": code})


def language_name(language: str) -> str | None:
    """The plain English name: `Greek`, not `Modern Greek (1453-)`."""
    found = _language(base(language))
    return found and str(found.name).partition(" (")[0].removeprefix("Modern ")
