"""Output that appears only once it is complete."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. If all goes well, each entry in it replaces its namesake in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        stage = Path(scratch, "new")
        stage.mkdir()
        yield stage
        for entry in list(stage.iterdir()):
            target = folder / entry.name
            if entry.is_dir() and target.exists():
                target.rename(Path(scratch, f"old-{entry.name}"))
            entry.replace(target)
