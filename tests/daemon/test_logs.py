import json
import logging

from sbistream.daemon.logs import LineFormat, RepeatLimit


def record(created, camera="door"):
    return logging.makeLogRecord(
        {"msg": "lost", "levelname": "WARNING", "created": created, "camera": camera}
    )


def test_repeats_are_held_back_for_each_camera_and_then_counted():
    limit = RepeatLimit()
    assert [limit.filter(record(second)) for second in range(10)] == [True] * 3 + [False] * 7
    assert limit.filter(record(10, "yard"))
    assert limit.filter(later := record(61))
    assert (
        LineFormat(False).format(later)
        == "1970-01-01T00:01:01.000+00:00 warning [door] lost (and 7 times more)"
    )
    assert json.loads(LineFormat(True).format(later)) == {
        "time": "1970-01-01T00:01:01.000+00:00",
        "level": "warning",
        "camera": "door",
        "message": "lost",
        "repeats": 7,
    }
