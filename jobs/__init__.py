"""One file for each command: the MRJobs of its stages, its options, and the order in which it launches them."""
