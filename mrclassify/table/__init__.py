"""From files as people have them to blocks of arrays."""
