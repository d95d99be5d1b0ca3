"""Settings, from the user's config.toml and the project's."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from norn_tui.core import files, paths
from norn_tui.core.errors import InputError

# The models that a project may choose, by their short names.
MODELS = {
    "english": "Xenova/all-MiniLM-L6-v2",
    "multilingual": "ibm-granite/granite-embedding-97m-multilingual-r2",
}
# A project's file comes from whoever wrote the repository, so it names no URL, command, path or other model.
PROJECT_SETTINGS = frozenset({"ask_before_stopping", "budget", "briefing_characters", "export_on_write"})
# What cloud agents set on their machines, which are thrown away after the task.
CLOUD_MARKS = (
    "CLAUDE_CODE_REMOTE",
    *("COPILOT_AGENT_ACTION", "COPILOT_AGENT_JOB_ID", "COPILOT_AGENT_PROMPT"),
    *("CODEX_ENV_PYTHON_VERSION", "CODEX_PROXY_CERT"),
)
_MAX_BYTES = 2**20


@dataclass(frozen=True)
class Config:
    budget: int = 1500
    briefing_characters: int = 6000
    ask_before_stopping: bool = True
    export_on_write: bool = False
    theme: str = ""
    model: str = MODELS["english"]
    provider: str = "fastembed"
    url: str = ""
    api_key_env: str = ""
    reranker: str = "Xenova/ms-marco-MiniLM-L-6-v2"
    engine_idle_seconds: int = 900
    problems: tuple[str, ...] = ()  # Not a setting: what was wrong with the settings.
    is_model_chosen: bool = False  # Nor is this.


_USER_SETTINGS = frozenset(field.name for field in fields(Config)) - {"problems", "is_model_chosen"}
_SHAPES = {int: "a whole number above 0", bool: "true or false", str: "text in quotes"}


def load(project_file: Path | None = None) -> Config:
    """Read the settings. The user's win over the project's; a bad one is named and left at its default."""
    problems: list[str] = []
    settings = _checked(project_file, PROJECT_SETTINGS | {"model"}, problems) if project_file else {}
    projects_model = settings.pop("model", "")
    settings |= _checked(paths.config_file(), _USER_SETTINGS, problems)
    model = MODELS.get(settings.get("model", projects_model).lower())
    if model and settings.get("provider", Config.provider).lower() == Config.provider:
        settings["model"] = model
    if os.environ.get("NORN_EXPORT_ON_WRITE") == "1":
        settings["export_on_write"] = True
    settings.setdefault("export_on_write", is_cloud_machine())
    return Config(**settings, problems=tuple(problems), is_model_chosen="model" in settings)


def is_cloud_machine() -> bool:
    return any(os.environ.get(mark, "").lower() not in ("", "0", "false") for mark in CLOUD_MARKS)


def save(name: str, value: str) -> None:
    """Set one of the user's settings, and keep the file's other settings and comments."""
    import tomlkit

    file = paths.config_file().resolve()
    try:
        settings = tomlkit.parse(files.read_text(file) if file.is_file() else "")
    except ValueError as error:
        raise InputError(f"{file} is not valid TOML, so {name} was not saved: {error}.") from None
    settings[next((key for key in settings if key.lower() == name), name)] = value
    files.replace(file, tomlkit.dumps(settings).encode())


def ignored_settings(project_file: Path) -> list[str]:
    """Return what a project's file sets without effect. That is no fault: a teammate's Norn may be newer."""
    table = _read(project_file, [])
    model = {"model"} if str(table.get("model")).lower() in MODELS else set()
    return sorted(table.keys() - PROJECT_SETTINGS - model)


def _read(path: Path, problems: list[str]) -> dict[str, Any]:
    if not path.is_file():
        return {}
    import tomllib

    try:
        table = tomllib.loads(files.read_text(path, _MAX_BYTES))
    except (tomllib.TOMLDecodeError, InputError, OSError) as error:
        problems.append(f"Ignored {path}, which is not valid TOML: {str(error).rstrip('.')}.")
        return {}
    return {name.lower().replace("-", "_"): value for name, value in table.items()}


def _checked(path: Path, allowed: frozenset[str], problems: list[str]) -> dict[str, Any]:
    settings = {}
    for name, value in _read(path, problems).items():
        if name not in allowed:
            if allowed is _USER_SETTINGS:
                problems.append(
                    f"Ignored the unknown {name!r} in {path}. It may set: {', '.join(sorted(allowed))}."
                )
        elif type(value) is not (expected := type(getattr(Config, name))) or (expected is int and value < 1):
            problems.append(f"Ignored {name} in {path}: it must be {_SHAPES[expected]}, not {value!r}.")
        else:
            settings[name] = value
    return settings
