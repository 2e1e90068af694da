"""The MCP server: a thin translator between the SDK and the reports."""
