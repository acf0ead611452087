"""Talks to conda-forge. Given a group and a prefix it installs that group; otherwise it rewrites the lock."""

import asyncio
import json
import os
import sys
from pathlib import Path

import rattler

from routekeeper.lab.programs import LOCK, SPECS, cache_folder


async def _link(group: str, prefix: Path) -> None:
    channel = rattler.Channel(os.environ.get("ROUTEKEEPER_LAB_CHANNEL") or "conda-forge").base_url.rstrip("/")
    records = []
    for pin in json.loads(LOCK.read_text())[group]:
        file = f"{pin['name']}-{pin['version']}-{pin['build']}{pin['format']}"
        package = rattler.PackageRecord(
            pin["name"],
            pin["version"],
            rattler.BuildString(pin["build"]),
            0,
            pin["subdir"],
            sha256=bytes.fromhex(pin["sha256"]),
            size=pin["size"],
        )
        records.append(rattler.RepoDataRecord(package, file, f"{channel}/{pin['subdir']}/{file}", channel))
    await rattler.install(records, prefix, cache_dir=cache_folder() / "packages", execute_link_scripts=False)


async def _lock() -> None:
    glibc = rattler.GenericVirtualPackage(
        rattler.PackageName("__glibc"), rattler.Version("2.28"), rattler.BuildString("0")
    )
    unix = rattler.GenericVirtualPackage(
        rattler.PackageName("__unix"), rattler.Version("0"), rattler.BuildString("0")
    )
    groups = []
    for group, specs in SPECS.items():
        records = await rattler.solve(
            ["conda-forge"], specs, platforms=["linux-64", "noarch"], virtual_packages=[glibc, unix]
        )
        pins = [
            {
                "name": record.name.normalized,
                "version": str(record.version),
                "build": str(record.build),
                "subdir": record.subdir,
                "format": ".conda" if record.file_name.endswith(".conda") else ".tar.bz2",
                "size": record.size,
                "sha256": (record.sha256 or b"").hex(),
            }
            for record in sorted(records, key=lambda record: record.name.normalized)
        ]
        groups.append(f'"{group}": [\n' + ",\n".join(f"  {json.dumps(pin)}" for pin in pins) + "\n]")
    LOCK.write_text("{\n" + ",\n".join(groups) + "\n}\n")


if __name__ == "__main__":
    try:
        asyncio.run(_link(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else _lock())
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as failure:
        print(failure, flush=True)
        sys.exit(1)
    # rattler's worker threads can crash an interpreter that is finalising.
    os._exit(0)
