#!/bin/bash
# Stops the daemons that up.sh started, by their process ids. What HDFS held is dropped at the next start.
source "$(dirname "$0")/common.sh"

stop() {
    local pid
    pid=$(pid_of "$1") || return 0
    kill "$pid"
    for _ in {1..150}; do
        pid_of "$1" >/dev/null || return 0
        sleep 0.1
    done
    kill -KILL "$pid"
}

# The node managers go first: they end the tasks that are still running.
for node in "${nodes[@]}"; do
    stop "nodemanager$node" &
done
wait
for daemon in historyserver resourcemanager "${nodes[@]/#/datanode}" namenode; do
    stop "$daemon" &
done
wait
rm -rf "$home/pids"
