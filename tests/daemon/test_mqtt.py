import json
from contextlib import contextmanager

from paho.mqtt.client import CallbackAPIVersion, Client

from tests.rig import wait_for
from tests.rig.daemon import Daemon, Recorder
from tests.rig.servers import mosquitto


@contextmanager
def listening(port):
    """Every payload so far, by topic."""
    seen = {}
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: seen.setdefault(message.topic, []).append(
        message.payload.decode()
    )
    client.connect("127.0.0.1", port)
    client.subscribe("#")
    client.loop_start()
    try:
        yield seen
    finally:
        client.disconnect()
        client.loop_stop()


def test_events_discovery_and_availability_through_a_broker_that_comes_and_goes(tmp_path, steady):
    zones = {"lane #1": {"polygon": [[0.45, 0.76], [0.5, 0.76], [0.5, 0.86], [0.45, 0.86]], "off_delay": 0.2}}
    cameras = {"gate+": steady | {"zones": zones}, "spare": steady}
    base, zone = "sbistream/cameras/gate%2B", "sbistream/cameras/gate%2B/zones/lane%20%231"
    with (
        mosquitto(tmp_path) as broker,
        Daemon(tmp_path, cameras, mqtt={"host": "127.0.0.1", "port": broker.port}) as daemon,
        Recorder(daemon.endpoint) as recorder,
    ):
        daemon.wait_until("running")
        assert "cannot reach the MQTT broker" in daemon.log
        with listening(broker.start().port) as seen:
            wait_for(lambda: {"ON", "OFF"} <= set(seen.get(zone, [])))
            wait_for(lambda: len(seen.get(f"{base}/event", [])) >= 2)
        events = [json.loads(payload) for payload in seen[f"{base}/event"]]
        assert {(event["camera"], event["type"], event.get("zone")) for event in events} >= {
            ("gate+", "motion_start", "lane #1"),
            ("gate+", "motion_end", "lane #1"),
        }

        broker.kill()
        with listening(broker.start().port) as seen:  # a new broker, which retains nothing
            wait_for(lambda: sum(topic.startswith("homeassistant/") for topic in list(seen)) == 5)
            sensors = {topic: json.loads(seen[topic][0]) for topic in list(seen) if topic.endswith("/config")}
            [motion] = [sensor for sensor in sensors.values() if sensor["device_class"] == "motion"]
            assert (motion["name"], motion["device"]["name"], motion["state_topic"]) == (
                "lane #1",
                "gate+",
                zone,
            )
            assert [seen[each["topic"]][-1] for each in motion["availability"]] == ["online", "online"]

            del cameras["spare"]
            daemon.reload()
            wait_for(lambda: sum(seen[topic][-1] == "" for topic in sensors) == 2)
            assert recorder.missed_nothing("gate+")
            daemon.stop()
            wait_for(lambda: seen["sbistream/status"][-1] == "offline")
    assert "motion_start" in [message.header["type"] for message in recorder.of("event")]
