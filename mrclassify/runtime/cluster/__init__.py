"""Running stages through mrjob and Hadoop Streaming."""
