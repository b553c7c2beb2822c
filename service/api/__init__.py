"""HTTP only: routes, keys and limits, error shapes, dialects, MCP and the console."""
