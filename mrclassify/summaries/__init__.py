"""Small values that are built from a block of rows and merge in any order."""
