#!/bin/bash
# Lays out a two-node Hadoop under .hadoop/: jars, commands, settings, and a Python for its tasks.
# Usage: assemble.sh PYTHON, where PYTHON has mrclassify installed. Ports are ${HADOOP_PORTS}00 to ${HADOOP_PORTS}99.
source "$(dirname "$0")/common.sh"
python=$1
ports=${HADOOP_PORTS:-290}

check_machine() {
    [[ $(uname) == Linux ]] || fail "The test cluster runs on Linux only."
    [[ $home != *[[:space:]:,]* ]] || fail "Hadoop cannot run from a path with a space, colon or comma: $home"
    for tool in java mvn cc; do
        command -v "$tool" >/dev/null ||
            fail "$tool is missing. The test cluster needs Java 25, Maven 3.10 and GCC 16."
    done
}

fetch_jars() {
    echo "Fetching Apache Hadoop with Maven"
    mvn --batch-mode --quiet --file "$here/pom.xml" \
        org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies \
        -DincludeScope=runtime -DoutputDirectory="$home/lib"
}

install_commands() {
    for name in hadoop hdfs mapred yarn; do
        install -D "$here/bin/hadoop" "$home/bin/$name"
    done
    cc -std=c23 -shared -fPIC -o "$home/loopback.so" "$here/loopback.c" -ldl
}

# The nodes get the compiled libraries and nothing else, so a job works only if the launcher ships the rest.
install_node_python() {
    echo "Installing NumPy, PyArrow, SciPy and Numba for the tasks"
    "$python" -m venv --without-pip "$home/python"
    "$python" -m pip freeze --exclude-editable | grep -E '^(numba|numpy|pyarrow|scipy)==' |
        xargs "$python" -m pip --python "$home/python" install --quiet
}

as_xml() {
    echo "<configuration>"
    sed -E -e '/^(#|$)/d' -e "s|@HOME@|$home|g; s|@PORTS@|$ports|g" \
        -e 's|^([^=]+)=(.*)|  <property><name>\1</name><value>\2</value></property>|' "$1"
    echo "</configuration>"
}

write_settings() {
    # Each HDFS daemon wants a folder of web pages, which the jars lack. WebHDFS works with empty ones.
    mkdir -p "$home"/etc/webapps/{hdfs,datanode,static}
    cp "$here/jvm.flags" "$here/log4j.properties" "$home/etc"
    for settings in "$here"/conf/*.properties; do
        as_xml "$settings" >"$home/etc/$(basename "$settings" .properties).xml"
    done
}

write_env() {
    local java_home=${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")}
    cat >"$home/env.sh" <<END
export JAVA_HOME="$java_home"
export HADOOP_HOME="$home"
export HADOOP_CONF_DIR="$home/etc"
export PATH="$home/bin:\$PATH"
END
}

check_machine
"$here/down.sh"
rm -rf "$home"
fetch_jars
install_commands
install_node_python
write_settings
write_env
