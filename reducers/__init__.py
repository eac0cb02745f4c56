"""Summaries that share a key in, tables and votes out. Each module also runs as a filter."""
