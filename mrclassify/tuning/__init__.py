"""What --tune learns from a sample of the training rows. docs/tuning.md explains the methods."""
