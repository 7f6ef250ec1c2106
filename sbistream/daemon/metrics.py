"""Prometheus metrics, read from the workers' latest reports at each scrape, so no series goes stale."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from prometheus_client.metrics_core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from sbistream.daemon.report import BUCKETS, FAULTS, STATES, Histogram
from sbistream.daemon.supervisor import Supervised, Supervisor

Family = type[GaugeMetricFamily] | type[CounterMetricFamily] | type[HistogramMetricFamily]


class CameraMetric(NamedTuple):
    name: str
    family: Family
    help: str
    read: Callable[[Supervised], Any]
    """A value, None for no series, or values by `label`."""
    label: str | None = None


def _count(name: str, field: str, help: str) -> CameraMetric:
    return CameraMetric(name, CounterMetricFamily, help, lambda camera: getattr(camera.report.status, field))


def _gauge(name: str, field: str, help: str, label: str | None = None) -> CameraMetric:
    return CameraMetric(
        name, GaugeMetricFamily, help, lambda camera: getattr(camera.report.status, field), label
    )


def _certificate(
    name: str, help: str, read: Callable[[dict[str, Any]], Any], label: str | None = None
) -> CameraMetric:
    def value(camera: Supervised) -> Any:
        return camera.report.certificate and read(camera.report.certificate)

    return CameraMetric(name, GaugeMetricFamily, help, value, label)


CAMERA_METRICS = (
    CameraMetric(
        "camera_state",
        GaugeMetricFamily,
        "1 for the state that the camera is in.",
        lambda camera: {state: state == camera.report.status.state for state in STATES},
        "state",
    ),
    CameraMetric(
        "camera_fault",
        GaugeMetricFamily,
        "1 while the picture is frozen or covered.",
        lambda camera: {fault: fault in camera.report.status.health for fault in FAULTS},
        "fault",
    ),
    _count("frames_read", "read", "Frames that the source gave."),
    _count("frames_processed", "processed", "Frames that went through the pipeline."),
    _count("frames_dropped", "dropped", "Frames shed because they were late."),
    _count("frames_skipped", "skipped", "Frames left out by the fps limit."),
    _count("frames_damaged", "damaged", "Frames between a decoding error and the next keyframe."),
    _count("reconnects", "reconnects", "Attempts to connect again."),
    CameraMetric(
        "events",
        CounterMetricFamily,
        "Events, by type.",
        # An alert on an increase needs the series to exist before the first event.
        lambda camera: {"turned": 0, **camera.event_counts},
        "type",
    ),
    CameraMetric(
        "failed_saves",
        CounterMetricFamily,
        "Saves of state that failed.",
        lambda camera: camera.report.failed_saves,
    ),
    CameraMetric(
        "stage_seconds",
        HistogramMetricFamily,
        "Time per frame in decode, pipeline and publish.",
        lambda camera: camera.report.stages,
        "stage",
    ),
    CameraMetric(
        "latency_seconds",
        HistogramMetricFamily,
        "Time from a packet's arrival to its mask's publication.",
        lambda camera: camera.report.latency,
    ),
    _gauge("foreground_ratio", "foreground", "Share of the latest mask that is foreground."),
    _gauge("background_age_seconds", "background_age", "Time since the last new background."),
    _gauge("bootstrap_progress_ratio", "progress", "Share of the bootstrap window that has passed."),
    _gauge("learning_paused", "paused", "1 while learning is paused."),
    _gauge("overloaded", "overloaded", "1 if a frame was dropped in the last 10 seconds."),
    _gauge("zone_motion", "zones", "1 while there is motion in the zone.", "zone"),
    _certificate("nrpca_certified", "1 if the last NRPCA solve is certified.", lambda c: c["certified"]),
    _certificate(
        "nrpca_condition",
        "1 for each condition of the certificate that holds.",
        lambda c: {name: c[name] for name in ("connected", "identifiable", "stationary")},
        "condition",
    ),
    _certificate("nrpca_margin", "Above 1 when the window is identifiable.", lambda c: c["margin"]),
    _certificate(
        "nrpca_region_ratio", "Share of the picture in the certified region.", lambda c: c["region"]["share"]
    ),
)


class DaemonCollector(Collector):
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self.failed_reloads = 0

    def collect(self) -> Iterable[Metric]:
        restarts = self._supervisor.restarts
        yield CounterMetricFamily("sbistream_worker_restarts", "Workers that died or were stuck.", restarts)
        yield CounterMetricFamily(
            "sbistream_failed_reloads", "Reloads that were refused.", self.failed_reloads
        )
        for metric in CAMERA_METRICS:
            labels = ["camera", metric.label] if metric.label else ["camera"]
            family = metric.family(f"sbistream_{metric.name}", metric.help, labels=labels)
            for values, value in self._series(metric):
                if isinstance(family, HistogramMetricFamily):
                    family.add_metric(values, _buckets(value), value.total)
                else:
                    family.add_metric(values, value)
            yield family

    def _series(self, metric: CameraMetric) -> Iterator[tuple[list[str], Any]]:
        for name, camera in self._supervisor.cameras.items():
            value = metric.read(camera)
            if isinstance(value, dict):
                yield from (([name, key], item) for key, item in value.items())
            elif value is not None:
                yield [name], value


def _buckets(histogram: Histogram) -> list[tuple[str, float]]:
    return list(zip([*map(str, BUCKETS), "+Inf"], accumulate(histogram.counts), strict=True))
