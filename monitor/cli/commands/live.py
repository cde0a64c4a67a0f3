from pathlib import Path

import click

from monitor.cli.options import FILE, config_file, config_options, feed_options
from monitor.cli.view_options import Pacing, Viewing, view_options, window_options
from monitor.cli.web_option import web_option
from monitor.config import Config
from monitor.config.web import Address
from monitor.ingest.messages import Watch


@click.command("live")
@click.option("--drill", type=FILE, metavar="FILE", help="Begin with this scenario.")
@web_option
@config_options
@feed_options
@view_options
@window_options
def command(config: Config, viewing: Viewing, drill: Path | None, web: Address | None) -> None:
    """Open the control-room display."""
    from monitor.cli.launch import open_window
    from monitor.ingest.web.listener import open_listener

    if (config := config.overriding("web", listen=web)).web.listen:
        open_listener(config.web).socket.close()  # What is wrong with it is said before a window opens.
    scenario = None
    if drill:
        from monitor.drill.scenario import Scenario

        scenario = Scenario.read(drill)
    open_window(Watch(config, 3600 * config.display.history_hours, config_file()), viewing, Pacing(), scenario)
