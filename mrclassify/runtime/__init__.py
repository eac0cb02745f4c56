"""All that touches mrjob: the job base, the runners and their settings."""
