"""Where inputs, models and outputs live: this machine's disks, HDFS or S3."""
