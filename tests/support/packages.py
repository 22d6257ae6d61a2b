"""Another maker's package of plugins."""

import os


def with_package(folder, source, **groups):
    """The environment in which it is installed. Each group maps entry points to classes of the source."""
    site = folder / "site"
    (info := site / "diary-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: diary\nVersion: 1\n")
    sections = (
        f"[critiqor.{group}]\n" + "".join(f"{name} = diary:{target}\n" for name, target in points.items())
        for group, points in groups.items()
    )
    (info / "entry_points.txt").write_text("".join(sections))
    (site / "diary.py").write_text(source)
    return {**os.environ, "PYTHONPATH": str(site)}
