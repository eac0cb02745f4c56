"""What form each cell has, and what value it spells, whichever column or file it came from."""
