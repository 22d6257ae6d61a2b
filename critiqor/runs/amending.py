"""Changing one rule or price for a run, while all else that it was diagnosed under stays."""

from collections.abc import Iterable
from pathlib import Path

from critiqor.diagnosis import Diagnosis, ReportedFinding
from critiqor.errors import CritiqorError
from critiqor.runs.finalize import derive_under, store_diagnosis
from critiqor.runs.folder import RunFolder
from critiqor.runs.used_settings import Rule, UsedSettings, read_used_settings
from critiqor.settings import Settings, Silence


def covers(silence: Silence, finding: ReportedFinding) -> bool:
    return silence.matches(finding.detector, finding.tool, finding.agent)


def mark(folder: RunFolder, silence: Silence, file: Path, settings: Settings) -> None:
    """Silences what the rule covers in this run, whichever process goes on to finalize it."""
    with folder.exclusive():
        used = _used(folder, settings)
        used.rules.insert(0, Rule(silence=silence, file=file, marked=True))
        _adopt(folder, used)


def unmark(folder: RunFolder, finding: ReportedFinding, settings: Settings) -> None:
    with folder.exclusive():
        used = _used(folder, settings)
        used.rules = [rule for rule in used.rules if not covers(rule.silence, finding)]
        _adopt(folder, used)


def follow_edits(folder: RunFolder, diagnosis: Diagnosis, file: Path, settings: Settings) -> None:
    """Takes up a rule deleted from `file` or a price set in it, if that bears on this finalized run.

    A rule that was merely added to the file does not reach back.
    """
    if _edited(_used(folder, settings, diagnosis), diagnosis, file, settings):
        with folder.exclusive():
            if edited := _edited(_used(folder, settings), folder.diagnosis(), file, settings):
                _adopt(folder, edited)


def _edited(used: UsedSettings, diagnosis: Diagnosis, file: Path, settings: Settings) -> UsedSettings | None:
    gone = [rule for rule in used.rules if rule.file == file and rule.silence not in settings.silence]
    freed = [found for found in diagnosis.findings if any(covers(rule.silence, found) for rule in gone)]
    models = [share.name for share in diagnosis.cost_analysis.by_model]
    repriced = [name for name, price in settings.prices.items() if used.prices.get(name) != price]
    if not (freed or any(_prices_one_of(name, models) for name in repriced)):
        return None
    reworded = [silence for silence in settings.silence if any(covers(silence, found) for found in freed)]
    return UsedSettings(
        detectors=used.detectors,
        prices=used.prices | settings.prices,
        rules=[rule for rule in used.rules if rule not in gone]
        + [Rule(silence=silence, file=file) for silence in reworded],
    )


def _used(folder: RunFolder, settings: Settings, diagnosis: Diagnosis | None = None) -> UsedSettings:
    """Of a run that does not say, as much as its diagnosis shows, with `settings` for the rest."""
    if used := read_used_settings(folder):
        return used
    if folder.status() != "finalized":
        return UsedSettings()
    diagnosis = diagnosis or folder.diagnosis()
    unpriced = diagnosis.cost_analysis.unpriced_models
    return UsedSettings(
        detectors=settings.detectors,
        prices={name: price for name, price in settings.prices.items() if not _prices_one_of(name, unpriced)},
        rules=[
            Rule(silence=Silence(detector=found.detector, tool=found.tool, reason=found.silenced))
            for found in diagnosis.findings
            if found.silenced
        ],
    )


def _prices_one_of(name: str, models: Iterable[str]) -> bool:
    """Whatever the provider: a needless rebuild does no harm."""
    return name.lower().rpartition("/")[2] in {model.lower().rpartition("/")[2] for model in models}


def _adopt(folder: RunFolder, used: UsedSettings) -> None:
    if folder.status() == "finalized":
        before, after = folder.diagnosis(), derive_under(folder, used.settings())
        if lost := set(after.cost_analysis.unpriced_models) - set(before.cost_analysis.unpriced_models):
            raise CritiqorError(
                f"{folder.id} was priced by settings that are not these, and would lose the cost of "
                f"{', '.join(sorted(lost))}. Open the dashboard with --config and that file."
            )
        store_diagnosis(folder, after)
    used.write(folder)
