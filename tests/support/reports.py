"""Validates JSON reports against the schema, and lists the stored traces."""

import json
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())
STORED = sorted((ROOT / "tests/traces").glob("*.jsonl"))


def stored(cause):
    (only,) = [path for path in STORED if path.name == f"v1.{cause}.jsonl"]
    return only


def _closed(schema):
    """Forbids unknown keys. The published schema allows them, for later releases."""
    if not isinstance(schema, dict):
        return schema
    closed = {key: _closed(value) for key, value in schema.items()}
    return closed | {"additionalProperties": False} if "properties" in schema else closed


_VALIDATOR = jsonschema.Draft202012Validator(_closed(SCHEMA))


def parsed(text):
    report = json.loads(text)
    _VALIDATOR.validate(report)
    return report


def diagnosis(report):
    """The parts of a report that hold no path or name, and so survive redaction."""
    findings = [
        (f["code"], f["severity"], f["effect"], f["fix"]["confidence"], list(f["fix"]["env"]))
        for f in report["findings"]
    ]
    versions = [library["version"] for library in report["libraries"]]
    calls = [(call["function"], call["status"], call["count"]) for call in report["calls"]]
    return report["verdict"], findings, versions, calls
