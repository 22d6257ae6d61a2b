from typing import Any

import click

from critiqor.cli import options
from critiqor.cli.terminal import warn

OTLP_PORT = 4318


@click.command("otlp")
@click.option(
    "--otlp-port",
    type=click.IntRange(0, 65535),
    help=f"Port for the spans; 0 picks a free one. Without --live, --port does too.  [default: {OTLP_PORT}]",
)
@click.option(
    "--allow-host",
    "hosts",
    multiple=True,
    metavar="NAME",
    help="Also take spans addressed to this name, such as host.docker.internal from a container.",
)
@options.live
@options.budget
@options.runs_dir
@options.config
@options.port
@options.no_browser
def command(otlp_port: int | None, hosts: tuple[str, ...], **common: Any) -> None:
    """Receive OpenTelemetry spans over OTLP/HTTP on loopback, as a run for each conversation or trace."""
    from functools import cache

    import anyio

    from critiqor.cli.monitoring import Monitor, Watch
    from critiqor.diagnosis import Source
    from critiqor.errors import CritiqorError
    from critiqor.server import serving
    from critiqor_adapters.otel.live_runs import LiveRuns
    from critiqor_adapters.otel.receiver import receiver

    monitor = Monitor(**common)
    if otlp_port is None:
        is_given = (
            click.get_current_context().get_parameter_source("port") != click.core.ParameterSource.DEFAULT
        )
        otlp_port = monitor.port if is_given and not monitor.live else OTLP_PORT
    try:
        listener = serving.listen(otlp_port)
    except CritiqorError as error:
        raise CritiqorError(str(error).replace("--port", "--otlp-port")) from error
    endpoint = "http://{}:{}".format(*listener.getsockname())

    async def listen(watch: Watch) -> None:
        runs = LiveRuns(watch.next_recording, watch.end)
        app = receiver(runs.take, cache(warn), hosts)
        async with serving.serve(app, listener), anyio.create_task_group() as tasks:
            tasks.start_soon(runs.keep_time)
            await watch.in_foreground(
                f"Receiving spans. Set OTEL_EXPORTER_OTLP_ENDPOINT={endpoint} for your agent."
            )
            await watch.until_stopped_or_sealed()
            tasks.cancel_scope.cancel()
        await runs.finish()
        watch.latest.unreadable = runs.unreadable

    with listener:
        monitor.run(Source(format="otlp"), listen)
