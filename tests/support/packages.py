"""Another maker's package of plugins."""

import os


def with_package(folder, source, package="diary", **groups):
    """The environment in which it is installed. Each group maps entry points to classes of the source."""
    site = folder / "site"
    (info := site / f"{package}-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
    sections = (
        f"[critiqor.{group}]\n" + "".join(f"{name} = {package}:{target}\n" for name, target in points.items())
        for group, points in groups.items()
    )
    (info / "entry_points.txt").write_text("".join(sections))
    (site / f"{package}.py").write_text(source)
    return {**os.environ, "PYTHONPATH": str(site)}
