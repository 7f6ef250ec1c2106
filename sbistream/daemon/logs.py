"""The daemon's log, on standard error: text or JSON, with repeats held back."""

import json
import logging
from datetime import UTC, datetime

from sbistream.config import Log

REPEAT_AFTER = 60.0
BURST = 3
"""Times that one line is written in `REPEAT_AFTER` seconds, before the rest are only counted."""
MAX_TRACKED = 20_000


class RepeatLimit(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[tuple[str | None, str], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        key = getattr(record, "camera", None), record.getMessage()
        since, count = self._seen.pop(key, (record.created, 0))
        if not 0 <= record.created - since < REPEAT_AFTER:
            record.repeats = max(count - BURST, 0)
            since, count = record.created, 0
        self._seen[key] = since, count + 1
        if len(self._seen) > MAX_TRACKED:
            del self._seen[next(iter(self._seen))]
        return count < BURST


class LineFormat(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), super().format(record)
        camera, repeats = getattr(record, "camera", None), getattr(record, "repeats", 0)
        if self._as_json:
            fields = {"time": time, "level": level, "camera": camera, "message": message, "repeats": repeats}
            return json.dumps({key: value for key, value in fields.items() if value})
        held_back = f" (and {repeats} times more)" if repeats else ""
        return f"{time} {level} {f'[{camera}] ' if camera else ''}{message}{held_back}"


def start_logging(log: Log) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(RepeatLimit())
    handler.setFormatter(LineFormat(log.format == "json"))
    logging.basicConfig(handlers=[handler], force=True)
    # Libraries stay at their warnings: their debug lines may hold a URL or a token.
    logging.getLogger("sbistream").setLevel(log.level.upper())
