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

# The node manager goes first: it ends the tasks that are still running.
for daemon in nodemanager historyserver resourcemanager datanode namenode; do
    stop "$daemon"
done
rm -rf "$home/pids"
