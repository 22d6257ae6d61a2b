"""Where runs and settings are by default: here, or after `critiqor setup` in the user's own folders."""

import os
from pathlib import Path

LOCAL_RUNS = Path("runs")
LOCAL_SETTINGS = Path("critiqor.toml")


def runs_folder() -> Path:
    return user_runs() if is_set_up() and not _holds_runs(LOCAL_RUNS) else LOCAL_RUNS


def hidden_runs() -> Path | None:
    """The user's own runs, where a `./runs` stands in front of them."""
    is_hidden = _holds_runs(LOCAL_RUNS) and is_set_up() and _holds_runs(user_runs())
    return user_runs() if is_hidden and not LOCAL_RUNS.samefile(user_runs()) else None


def settings_file() -> Path:
    """It may not exist."""
    return user_settings() if is_set_up() and not LOCAL_SETTINGS.is_file() else LOCAL_SETTINGS


def is_set_up() -> bool:
    return os.path.isfile(setup_record())  # noqa: PTH113  (Path.is_file raises in a home that may not be read)


def setup_record() -> Path:
    return user_folder() / "setup.json"


def user_runs() -> Path:
    return user_folder() / "runs"


def user_folder() -> Path:
    from platformdirs import user_data_path

    return _chosen_home() or user_data_path("critiqor")


def user_settings() -> Path:
    from platformdirs import user_config_path

    return (_chosen_home() or user_config_path("critiqor")) / LOCAL_SETTINGS


def user_cache() -> Path:
    from platformdirs import user_cache_path

    return home / "cache" if (home := _chosen_home()) else user_cache_path("critiqor")


def hook_socket() -> Path:
    return user_folder() / "hooks.sock"


def _chosen_home() -> Path | None:
    home = os.environ.get("CRITIQOR_HOME")
    return Path(home).expanduser().absolute() if home else None


def _holds_runs(folder: Path) -> bool:
    """Other programs keep a `runs` too, such as TensorBoard."""
    return any(folder.glob(".last-run")) or any(folder.glob("run_*/events.jsonl"))
