#!/bin/bash
# Starts HDFS, YARN and the job history server on 127.0.0.1. On a running cluster, restarts any node that has died.
source "$(dirname "$0")/common.sh"
source "$home/env.sh"

masters_running() {
    for daemon in namenode resourcemanager historyserver; do
        pid_of "$daemon" >/dev/null || return 1
    done
}

# start COMMAND DAEMON [NODE]: starts a daemon, unless it is running.
# Daemons, and so tasks, get a bare environment, as they would on another machine.
start() {
    local name=$2${3-}
    ! pid_of "$name" >/dev/null || return 0
    : >"$home/logs/$name.log"
    env -i JAVA_HOME="$JAVA_HOME" HADOOP_HOME="$home" HADOOP_CONF_DIR="$HADOOP_CONF_DIR" LANG=C.UTF-8 NODE="${3-}" \
        PATH="$home/bin:/usr/bin:/bin" LD_PRELOAD="$home/loopback.so" HADOOP_CLIENT_OPTS=-Xmx1g \
        setsid "$1" "$2" </dev/null >>"$home/logs/$name.log" 2>&1 &
    echo $! >"$home/pids/$name"
}

# await DAEMON TEXT: waits until the daemon has logged the text.
await() {
    for _ in {1..600}; do
        sleep 0.5
        grep -qs "$2" "$home/logs/$1.log" && return
        pid_of "$1" >/dev/null || break
    done
    tail -n 20 "$home/logs/$1.log" >&2
    "$here/down.sh"
    fail "The $1 did not start; see $home/logs/$1.log. If a port is taken, remove $home and set HADOOP_PORTS=291."
}

start_masters() {
    echo "Starting HDFS and YARN"
    rm -rf "$home/data" "$home/logs"
    mkdir -p "$home/logs" "$home/pids"
    hdfs namenode -format >"$home/logs/format.log" 2>&1 || fail "Could not format HDFS; see $home/logs/format.log."
    start hdfs namenode
    start yarn resourcemanager
    await namenode "NameNode RPC up"
    start mapred historyserver
    await resourcemanager "Transitioned to active state"
    await historyserver "Instantiated HistoryClientService"
    hadoop fs -mkdir -p "/user/$(id -un)" 2>/dev/null
    hadoop fs -chmod -R 1777 /tmp 2>/dev/null  # so that any HADOOP_USER_NAME can run jobs
}

start_nodes() {
    for node in "${nodes[@]}"; do
        start hdfs datanode "$node"
        start yarn nodemanager "$node"
    done
    for node in "${nodes[@]}"; do
        await "datanode$node" "Successfully sent block report"
        await "nodemanager$node" "Registered with ResourceManager"
    done
}

# Runs one job, notes the classes that its JVMs load, and archives them. Later JVMs start in half the time.
archive_classes() {
    echo "Running a first job"
    local lists=$home/data/classes flags=$home/etc/jvm.flags
    # Under Hadoop's default of 1 GB, the JVM alone is over YARN's limit on virtual memory.
    local memory=(-D mapreduce.map.memory.mb=2560 -D mapreduce.reduce.memory.mb=2560)
    mkdir "$lists"
    echo "-XX:DumpLoadedClassList=$lists/%p" | cat "$here/jvm.flags" - >"$flags"
    {
        hadoop fs -put "$here/pom.xml" /tmp/first-job.txt &&
            mapred streaming "${memory[@]}" -input /tmp/first-job.txt -output /tmp/first-job -mapper cat -reducer cat &&
            hadoop fs -cat "/tmp/first-job/part-*" && hadoop fs -rm -r "/tmp/first-job*"
    } >"$home/logs/first-job.log" 2>&1 || fail "The first job failed; see $home/logs/first-job.log."

    sed 's/ id: .*//' "$lists"/* | awk '!seen[$0]++' >"$lists.txt"
    "$JAVA_HOME/bin/java" "@$here/jvm.flags" -Xshare:dump -XX:SharedClassListFile="$lists.txt" \
        -XX:SharedArchiveFile="$home/classes.jsa" -cp "$home/lib/*" \
        >"$home/logs/archive.log" 2>&1 || echo "No archive of classes: jobs will start more slowly."
    echo "-XX:SharedArchiveFile=$home/classes.jsa" | cat "$here/jvm.flags" - >"$flags"
}

if ! masters_running; then
    "$here/down.sh"
    start_masters
fi
start_nodes
[[ -f $home/classes.jsa ]] || archive_classes
echo "Hadoop is running. To use it: source $home/env.sh"
