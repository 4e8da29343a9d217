"""`demur demo`: tries Demur on an invented morning."""

import click


@click.command("demo")
@click.option("--web", is_flag=True, help="Serve an invented product with the widget in it instead.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="For --web. [default: any free port]"
)
def command(web: bool, port: int | None) -> None:
    """Review an invented morning, and see the cases that it gives.

    It needs no key, model or network, and uses a temporary database of its own. Without a terminal it plays
    a scripted morning.
    """
    # Each demo is imported only when it is run, since they load different libraries.
    if web:
        from demur_cli.demo.web import run

        run(port=port or 0)
    elif port is not None:
        raise click.UsageError("--port is for the web demo. Add --web.")
    else:
        from demur_cli.demo.threads import play

        play()
