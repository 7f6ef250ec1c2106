"""Writes the reference pages that follow from the code: `python -m tools.reference`."""

import json
from pathlib import Path

from sbistream import initializers
from sbistream.config import Config
from sbistream.daemon.metrics import CAMERA_METRICS, DaemonCollector
from sbistream.daemon.supervisor import Supervisor

DOCS = Path(__file__).parents[1] / "docs"
SECTIONS = {
    "Cameras": "Camera",
    "Zones": "Zone",
    "publish": "Publish",
    "http": "Http",
    "mqtt": "Mqtt",
    "log": "Log",
}

CONFIG = """\
# Config

One YAML file; [Add a camera](cameras.md) has examples. This page is made from the schema by
`python -m tools.reference`, and `sbistream check --schema` prints that schema for editors.

- An unknown or repeated key is an error.
- `${NAME}` in a value is replaced from the environment, and `$${NAME}` is the text itself.
- Paths are relative to the file.
- Durations are seconds. Positions and areas are shares of the frame.
- A camera's key replaces the same key of `defaults` whole.
- `--set key=value` sets a camera key on the command line. Dots reach inside: `zones.step.off_delay=5`.
- A command that is given a source and `--config` takes the settings of the camera that `--camera` names, or
  that has this source, or of the only camera; failing those, the `defaults`.
"""
METRICS = """\
# Metrics

Served at `/metrics`, and at most 1.5 seconds old. A camera's counters start from 0 when its worker is
replaced. `process_*` metrics are those of the supervisor alone.
This page is made by `python -m tools.reference`.

| Metric | Type | Labels | Meaning |
|---|---|---|---|
"""


def keys(title, model):
    rows = [f"\n## {title}\n\n| Key | Default | Meaning |\n|---|---|---|\n"]
    for key, about in sorted(
        model["properties"].items(), key=lambda item: item[0] not in model.get("required", [])
    ):
        default = about.get("default")
        default = default.get("name") if isinstance(default, dict) else default
        shown = (
            "required"
            if key in model.get("required", [])
            else f"`{json.dumps(default)}`" * (default not in (None, []))
        )
        values = about.get("enum")
        choices = f" One of {', '.join(f'`{value}`' for value in values)}." if values else ""
        rows.append(f"| `{key}` | {shown} | {' '.join(about['description'].split())}{choices} |\n")
    return "".join(rows)


def config_page():
    schema = Config.model_json_schema()
    models = {"Top level": schema} | {title: schema["$defs"][name] for title, name in SECTIONS.items()}
    for name in initializers.BUILT_IN:
        if (options := initializers.load(name).Options.model_json_schema())["properties"]:
            models[f"Options of `{name}`"] = options
    return CONFIG + "".join(keys(title, model) for title, model in models.items())


def metrics_page():
    labels = {f"sbistream_{metric.name}": filter(None, ["camera", metric.label]) for metric in CAMERA_METRICS}
    return METRICS + "".join(
        f"| `{family.name}{'_total' * (family.type == 'counter')}` | {family.type} "
        f"| {', '.join(labels.get(family.name, []))} | {family.documentation} |\n"
        for family in DaemonCollector(Supervisor(None, "", None)).collect()
    )


PAGES = {"config.md": config_page, "metrics.md": metrics_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page())
