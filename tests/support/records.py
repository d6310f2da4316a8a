"""Writes doubles of the records that installers keep, with true sizes and hashes."""

import base64
import hashlib
import itertools
import json
import os
import subprocess

_install_times = itertools.count(1_700_000_000)


def _installed_now(record):
    """Gives the record a later mtime than the last, however coarse the file system's clock."""
    time = next(_install_times)
    os.utime(record, (time, time))


def wheel(site, name, version, files=(), requires=(), installer="pip"):
    """Records the files as they are now. Returns the dist-info directory."""
    info = site / f"{name.replace('-', '_')}-{version}.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    rows = []
    for path in files:
        digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).rstrip(b"=")
        rows += [f"{os.path.relpath(path, site)},sha256={digest.decode()},{path.stat().st_size}"]
    (info / "RECORD").write_text("\r\n".join([*rows, f"{info.name}/RECORD,,", ""]))
    headers = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {r}" for r in requires)]
    (info / "METADATA").write_text("\n".join(headers) + "\n\nRequires-Dist: nvidia-in-the-readme\n")
    if installer:
        (info / "INSTALLER").write_text(f"{installer}\n")
    _installed_now(info / "RECORD")
    return info


def _conda_entry(prefix, path):
    entry = {"_path": str(path.relative_to(prefix)), "size_in_bytes": path.stat().st_size}
    if path.is_symlink():
        return entry | {"path_type": "softlink"}
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    return entry | {"path_type": "hardlink", "sha256": digest, "sha256_in_prefix": digest}


def conda_package(prefix, name, version, files=(), depends=(), constrains=(), **entry_fields):
    """Records the files as they are now. Returns the record's path."""
    entries = [_conda_entry(prefix, path) | entry_fields for path in files]
    record = {
        "constrains": constrains,
        "depends": depends,
        "files": [str(path.relative_to(prefix)) for path in files],
        "name": name,
        "paths_data": {"paths": entries, "paths_version": 1},
        "version": version,
    }
    path = prefix / "conda-meta" / f"{name}-{version}-h0_0.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record, indent=2))
    _installed_now(path)
    return path


def deb(database, name, version, paths=(), depends="", status="install ok installed", by=""):
    """Adds a package to a directory that stands in for /var/lib/dpkg. NAME:ARCH is multi-arch."""
    (database / "info").mkdir(parents=True, exist_ok=True)
    (database / "info" / f"{name}.list").write_text("".join(f"{p}\n" for p in ["/.", *paths]))
    package, _, architecture = name.partition(":")
    fields = {
        "Package": package,
        "Status": status,
        "Architecture": architecture or "all",
        "Multi-Arch": architecture and "same",
        "Maintainer": by,
        "Version": version,
        "Depends": depends,
        "Description": "a double\n Package: not-a-field",
    }
    with (database / "status").open("a") as file:
        file.write("".join(f"{key}: {value}\n" for key, value in fields.items() if value) + "\n")


def rpm(database, name, version, files, requires=()):
    """Builds a real rpm of {installed path: file}, and records it in this database alone."""
    top = database.parent / f"rpmbuild-{name}"
    top.mkdir()
    lines = [f"Name: {name}", f"Version: {version}", "Release: 1", "Summary: A double"]
    lines += ["License: MIT", "AutoReqProv: no", *(f"Requires: {r}" for r in requires)]
    lines += ["%description", "A double.", "%install"]
    lines += [f"install -D {source} %{{buildroot}}{path}" for path, source in files.items()]
    (top / "spec").write_text("\n".join([*lines, "%files", *map(str, files), ""]))
    macros = [f"_topdir {top}", f"_tmppath {top}", "_build_id_links none"]
    macros += ["__os_install_post %{nil}", "debug_package %{nil}"]
    options = ["--quiet", "--dbpath", database, *(f"--define={macro}" for macro in macros)]
    subprocess.run(["rpmbuild", *options, "-bb", top / "spec"], check=True, timeout=120)
    (built,) = top.glob("RPMS/*/*.rpm")
    record_only = ["--install", "--justdb", "--nodeps", "--noscripts", "--ignoresize"]
    subprocess.run(["rpm", *options, *record_only, built], check=True, timeout=120)
