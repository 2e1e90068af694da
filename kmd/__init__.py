"""knowledge-markdown: a markdown vault that serves as memory for coding agents."""

__version__ = "1.1.0"
