# A real two-node Hadoop under .hadoop/, and the tests that need it. See docs/hadoop.md.

HADOOP_SOURCES := $(addprefix cluster/,assemble.sh pom.xml loopback.c jvm.flags log4j.properties bin/hadoop) \
	$(wildcard cluster/conf/*)

.PHONY: hadoop-up hadoop-down test-cluster bench-shuffle

.hadoop/env.sh: $(HADOOP_SOURCES) | $(READY)
	cluster/assemble.sh $(BIN)/python

hadoop-up: .hadoop/env.sh  ## Start HDFS and YARN on 127.0.0.1
	@cluster/up.sh

hadoop-down:  ## Stop them
	@cluster/down.sh

test-cluster: hadoop-up $(READY)  ## Run every job on Hadoop, and on a stand-in for EMR; MARK=essential runs a few
	. .hadoop/env.sh && $(BIN)/pytest tests/cluster -m '$(MARK)'
	. .hadoop/env.sh && $(BIN)/pytest tests/storage -k "hdfs or hadoop"

bench-shuffle: hadoop-up $(READY)  ## Measure the bytes that each command shuffles
	. .hadoop/env.sh && $(BIN)/python cluster/shuffle.py
