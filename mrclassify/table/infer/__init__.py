"""From evidence about each column to one decision on how to read it."""
