# Shared by the scripts beside it: where the cluster lives, and how to tell whether a daemon is running.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
home=$(dirname "$here")/.hadoop
nodes=(1 2)

fail() {
    echo "$*" >&2
    exit 1
}

# Prints a daemon's process id if it is running. An id may have passed to another program since it was noted.
pid_of() {
    local pid
    pid=$(cat "$home/pids/$1" 2>/dev/null) && grep -qsaF "$home/lib" "/proc/$pid/cmdline" && echo "$pid"
}
