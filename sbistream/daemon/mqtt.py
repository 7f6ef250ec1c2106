"""Events and states over MQTT, with Home Assistant's discovery.

This runs in the supervisor, and paho's own thread does all the waiting, so a broker can never stall a camera.
"""

import hashlib
import json
import logging
import secrets
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from sbistream.config import Mqtt
from sbistream.daemon.report import FAULTS, EventNotice
from sbistream.daemon.shards import Shard
from sbistream.daemon.supervisor import Supervised
from sbistream.errors import InputError

log = logging.getLogger(__name__)

MAX_QUEUED = 10_000
"""Messages kept while the broker is away."""
CACHED_SENSORS = 10_000
UP = ("bootstrapping", "running")


class Broker:
    def __init__(self, mqtt: Mqtt, shard: Shard) -> None:
        self._mqtt = mqtt
        self._own = f"{mqtt.topic}/status" if shard.of == 1 else f"{mqtt.topic}/status/{shard.number}"
        self._retained: dict[str, str] = {}
        """What the broker should be holding for us."""
        self._connections = self._synced = 0
        client = self._client = Client(CallbackAPIVersion.VERSION2, f"sbistream-{secrets.token_hex(6)}")
        if mqtt.username is not None:
            client.username_pw_set(mqtt.username, mqtt.password.get_secret_value() if mqtt.password else None)
        if mqtt.tls or mqtt.ca_file:
            try:
                client.tls_set(str(mqtt.ca_file) if mqtt.ca_file else None)
            except OSError:
                raise InputError(f"mqtt: ca_file: {mqtt.ca_file} holds no certificate") from None
        # The daemon never says goodbye, so the will serves for a clean stop as well as for a crash.
        client.will_set(self._own, "offline", qos=1, retain=True)
        client.max_queued_messages_set(MAX_QUEUED)
        client.reconnect_delay_set(1, 10)
        client.on_connect = self._connected
        client.on_connect_fail = lambda *_: log.warning(
            "cannot reach the MQTT broker at %s:%d", mqtt.host, mqtt.port
        )
        client.connect_async(mqtt.host, mqtt.port, keepalive=15)
        client.loop_start()

    def _connected(self, client: Client, data: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            log.warning("the MQTT broker refused the connection: %s", reason)
        else:
            self._connections += 1

    def event(self, notice: EventNotice) -> None:
        payload = json.dumps({"camera": notice.camera, **notice.fields})
        self._client.publish(f"{self._topic(notice.camera)}/event", payload, qos=1)

    def sync(self, cameras: Mapping[str, Supervised]) -> None:
        """Bring the retained topics up to date. All are sent after a reconnection: the broker may be new."""
        if not self._client.is_connected():
            return
        wanted = {self._own: "online"}
        for name, supervised in cameras.items():
            wanted |= self._camera_topics(name, supervised)
        held = self._retained if self._synced == self._connections else {}
        self._synced = self._connections
        for topic, payload in (dict.fromkeys(self._retained, "") | wanted).items():
            if held.get(topic) != payload:
                self._client.publish(topic, payload, qos=1, retain=True)
        self._retained = wanted

    def _topic(self, camera: str) -> str:
        return f"{self._mqtt.topic}/cameras/{_level(camera)}"

    def _camera_topics(self, camera: str, supervised: Supervised) -> dict[str, str]:
        base, status = self._topic(camera), supervised.report.status
        topics = {
            f"{base}/availability": "online" if status.state in UP else "offline",
            f"{base}/state": status.state,
        }
        sensors = [
            (f"zones/{_level(zone)}", zone, "motion", status.zones.get(zone))
            for zone in supervised.camera.zones
        ]
        sensors += [(fault, fault.capitalize(), "problem", fault in status.health) for fault in FAULTS]
        for path, name, device_class, on in sensors:
            topic = f"{base}/{path}"
            topics[topic] = "ON" if on else "OFF"
            if self._mqtt.discovery:
                level, sensor = _sensor(self._own, base, topic, camera, name, device_class)
                topics[f"{self._mqtt.discovery}/binary_sensor/{level}/config"] = sensor
        return topics


@lru_cache(CACHED_SENSORS)
def _sensor(daemon: str, base: str, topic: str, camera: str, name: str, device_class: str) -> tuple[str, str]:
    """A sensor's identifier and its description for discovery, which every `sync` asks for."""
    identifier = _identifier(topic)
    description = {
        "name": name,
        "unique_id": identifier,
        "device_class": device_class,
        "state_topic": topic,
        "availability": [{"topic": daemon}, {"topic": f"{base}/availability"}],
        "availability_mode": "all",
        "device": {"identifiers": [_identifier(base)], "name": camera, "manufacturer": "sbistream"},
        "origin": {"name": "sbistream"},
    }
    return identifier, json.dumps(description)


def _level(name: str) -> str:
    """A name as one topic level, in which `+` and `#` would be wildcards."""
    return quote(name, safe="")


def _identifier(topic: str) -> str:
    """Discovery allows only letters, digits, `_` and `-`."""
    return f"sbistream_{hashlib.sha256(topic.encode()).hexdigest()[:16]}"
