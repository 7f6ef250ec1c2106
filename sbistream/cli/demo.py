from sbistream.address import SYNTHETIC
from sbistream.cli.arguments import ConfigFile, Sets
from sbistream.cli.run import Listen, Publish, run

SETTINGS = ["bootstrap=5", "zones.crossing.polygon=[[0.44, 0.59], [0.56, 0.59], [0.56, 0.73], [0.44, 0.73]]"]


def demo(
    config: ConfigFile = None, sets: Sets = None, publish: Publish = None, listen: Listen = None
) -> None:
    """Run the daemon on a built-in street that is never empty."""
    run(SYNTHETIC, config, [*([] if config else SETTINGS), *(sets or [])], "demo", publish, listen)
