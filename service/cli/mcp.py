"""`sluice mcp`: the tools for a client that starts its MCP servers itself."""

import click

from service.cli.shared import run_job, settings_options


@click.command()
@settings_options
def mcp() -> None:
    """Serve MCP on standard input and output. No `sluice serve` is needed."""
    from service.api.mcp.server import serve_stdio

    run_job(serve_stdio)
