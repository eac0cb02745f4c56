"""One MRJob per command: its options, and the steps it runs."""
