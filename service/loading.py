"""Reads the settings from flags, the environment, `.env` and TOML, and says what is wrong."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import BaseModel, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsError,
)

from providers.registry import engines
from service.api.config import CallerSettings
from service.models.base import nearest
from service.search.config import EngineSettings
from service.settings import Settings

CONFIG_VARIABLE = "SLUICE_CONFIG"
# Not settings, and no mistake either: the client's, the tests', and those that Kubernetes injects.
_NOT_OURS = re.compile(r"SLUICE_(CONFIG|URL|API_KEY|TEST_\w+|(\w*_)?(PORT|SERVICE)(_\w+)?)")


class BadSettings(Exception):
    """One line that names the setting, and never quotes a secret."""


@dataclass(frozen=True)
class Loaded:
    settings: Settings
    warnings: list[str]


def load() -> Loaded:
    """Flags arrive as variables, which is how they also reach the server's other processes."""
    try:
        variables = dotenv_values(".env", encoding="utf-8-sig") | dict(os.environ)
    except (OSError, ValueError) as error:
        raise BadSettings(f".env cannot be read as UTF-8 text ({type(error).__name__})") from None
    given = {name.upper(): value for name, value in variables.items() if value}
    toml = _read_toml(Path(given[CONFIG_VARIABLE])) if CONFIG_VARIABLE in given else {}
    try:
        settings = _settings(toml, _vendor_values(given))
    except ValidationError as error:
        raise BadSettings(_first_problem(error)) from None
    except SettingsError as error:
        field = re.search(r'field "(\w+)"', str(error))
        name = f"SLUICE_{field[1].upper()}" if field else "A setting"
        raise BadSettings(f"{name}: a value is not valid JSON") from None
    return Loaded(settings, [*_unknown_names(given, toml), *_unknown_options(settings)])


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise BadSettings(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise BadSettings(f"{path}: {error}") from None


def _vendor_values(given: Mapping[str, str]) -> dict[str, Any]:
    """What the vendors' usual variables, such as BRAVE_API_KEY, say."""
    sections: dict[str, dict[str, str]] = {}
    for engine in engines().values():
        can = engine.capabilities
        names = {"api_key": can.key_env} | {option.name: option.env for option in can.options}
        for setting, variables in names.items():
            if value := next(filter(None, map(given.get, variables)), None):
                sections.setdefault(can.account or can.name, {})[setting] = value
    return {"engines": sections}


def _settings(*weaker: dict[str, Any]) -> Settings:
    class Layered(Settings):
        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: PydanticBaseSettingsSource,
            env_settings: PydanticBaseSettingsSource,
            dotenv_settings: PydanticBaseSettingsSource,
            file_secret_settings: PydanticBaseSettingsSource,
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            rest = (InitSettingsSource(settings_cls, values) for values in weaker)
            return (env_settings, dotenv_settings, *rest)

    return Layered()


def _first_problem(error: ValidationError) -> str:
    problem = error.errors(include_input=False)[0]
    path = [part for part in problem["loc"] if isinstance(part, str) and part.isidentifier()]
    name = "SLUICE_" + "__".join(path).upper()
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = f"is not a setting.{nearest(name, _names(path))}"
    return f"{name}: {message}" if path else message


def _names(path: list[str]) -> Iterator[str]:
    """The variables that stand beside the one at `path`."""
    model: Any = Settings.model_fields[path[0]].annotation if len(path) > 1 else Settings
    model = CallerSettings if path[0] == "callers" else model
    if isinstance(model, type) and issubclass(model, BaseModel):
        for field in model.model_fields:
            yield "SLUICE_" + "__".join([*path[:-1], field]).upper()


def _unknown_names(given: Mapping[str, str], toml: Mapping[str, Any]) -> Iterator[str]:
    known = [f"SLUICE_{field.upper()}" for field in Settings.model_fields]
    for name in given:
        ours = name.startswith("SLUICE_") and not _NOT_OURS.fullmatch(name)
        if ours and name.partition("__")[0] not in known:
            yield f"{name} is not a setting, and is ignored.{nearest(name, known)}"
    for name in toml.keys() - Settings.model_fields.keys():
        yield f"`{name}` is not a setting, and is ignored.{nearest(name, Settings.model_fields)}"


def _unknown_options(settings: Settings) -> Iterator[str]:
    for section, values in settings.engines.items():
        known = list(EngineSettings.model_fields)
        for engine in engines().values():
            if section in (engine.capabilities.name, engine.capabilities.account):
                known += [option.name for option in engine.capabilities.options]
        for name in (values.model_extra or {}).keys() - set(known):
            variable = f"SLUICE_ENGINES__{section}__{name}".upper()
            yield f"{variable} is not a setting, and is ignored.{nearest(name, known)}"
