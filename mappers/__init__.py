"""Blocks of rows in, keyed summaries out. Each module also runs as a filter."""
