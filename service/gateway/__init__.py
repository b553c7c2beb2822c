"""The few typed calls that every face shares: HTTP routes, dialects, MCP tools and the CLI."""
