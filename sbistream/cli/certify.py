"""`sbistream certify`."""

import json
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from sbistream.cli.arguments import CameraName, ConfigFile, Frames, Json, Sets, Source
from sbistream.cli.outputs import check_output

WIDTH = 100


def certify(
    source: Source,
    picture: Annotated[Path | None, typer.Option("--map", help="Write the map to this image.")] = None,
    save_region: Annotated[Path | None, typer.Option(help="Write the certified region as a mask.")] = None,
    region: Annotated[Path | None, typer.Option(help="Solve only where this mask is not black.")] = None,
    restarts: Annotated[int, typer.Option(metavar="N", help="Solve again from N random starts.")] = 0,
    shift: Annotated[float | None, typer.Option(help="Added to each grey level; 5000 by default.")] = None,
    threshold: Annotated[float | None, typer.Option(help="The largest noise; 20 by default.")] = None,
    solver: Annotated[str | None, typer.Option(help="medians, the default, or the paper's sgd.")] = None,
    frames: Frames = None,
    config: ConfigFile = None,
    camera: CameraName = None,
    sets: Sets = None,
    as_json: Json = False,
) -> None:
    """Say whether a segmentation by NRPCA is provably the best. A "no" also exits 0."""
    from sbistream.certification import certify_window, gather, restart_seeds
    from sbistream.cli.arguments import camera_settings, open_source
    from sbistream.cli.progress import track
    from sbistream.initializers.nrpca.options import NrpcaOptions
    from sbistream.sources.images import check_image_name, read_levels, write_image

    settings = camera_settings(source, config, camera, None, initializer="nrpca")
    choice = [] if settings.initializer.name == "nrpca" else ["initializer=nrpca"]
    settings = camera_settings(source, config, camera, [*choice, *(sets or [])], initializer="nrpca")
    given = {"shift": shift, "threshold": threshold, "solver": solver}
    options = NrpcaOptions.parse(
        settings.initializer.options | {k: v for k, v in given.items() if v is not None}
    )
    seeds = restart_seeds(restarts)
    for output in filter(None, [picture, save_region]):
        check_image_name(output)
        check_output(output, [Path(source), config, region])
    chosen = read_levels(region) if region else None
    window = gather(open_source(settings, frames), settings)
    certificate = certify_window(
        window, options, chosen, track(seeds, restarts, "restarts") if restarts else ()
    )
    if picture:
        write_image(picture, certificate.map)
    if save_region:
        write_image(save_region, certificate.region)
    print(json.dumps(certificate.report, allow_nan=False) if as_json else _text(certificate.report))


def _text(report: dict[str, Any]) -> str:
    def holds(key: str) -> str:
        return "yes" if report[key] else "no"

    region = report["region"]
    rows = {
        "Connected": holds("connected"),
        "Condition (4)": holds("identifiable") + ", margin {margin:.3g} (above 1 passes)".format_map(report),
        "  worst pixel": "foreground in {pixel_share:.2%} of the frames".format_map(report),
        "  worst frame": "foreground on {frame_share:.2%} of the pixels".format_map(report),
        "  limit": "{limit:.2%}, from kappa {kappa:.4g} and c {c:.4g}".format_map(report),
        "Stationary": holds("stationary"),
        "Propositions 4-6": ", ".join(holds(f"proposition_{number}") for number in (4, 5, 6)),
        "Theorems 1, 2": ", ".join(holds(f"theorem_{number}") for number in (1, 2)),
        "Certified region": (
            "{share:.1%} of the picture, with {foreground_share:.1%} of the foreground"
            if region["pixels"]
            else "none"
        ).format_map(region),
        "Never foreground": "{still_share:.1%} of the picture".format_map(region),
    }
    if "restarts" in report:
        line = "{agreeing} of {runs} reach this minimum; largest relative distance {relative_distance:.2g}"
        rows["Random starts"] = line.format_map(report["restarts"])
    verdict = "Certified: the unique global optimum." if report["certified"] else "Not certified."
    paragraphs = [
        textwrap.fill(f"{verdict} {report['scope']}", WIDTH),
        "\n".join(f"{name:<18}{value}" for name, value in rows.items()),
        *(textwrap.fill(reason, WIDTH) for reason in report["reasons"]),
    ]
    return "\n\n".join(paragraphs)
