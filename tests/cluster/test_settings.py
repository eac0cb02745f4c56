"""Clusters that are set up otherwise than ours. The launcher and the tasks are given settings that make it look so."""

import bz2
import os
import re
import shutil
import socket
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from tests.cluster import tables
from tests.cluster.commands import ON_HADOOP, hadoop_fs, launcher_hadoop, mrclassify, node_python
from tests.cluster.tables import OPTIONS

VIRTUAL_MEMORY_LIMIT = 2.1 * (2560 << 20)


@pytest.fixture
def dead_address():
    """A port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def ours(hdfs_root):
    """The test cluster's own settings."""
    files = (ElementTree.parse(file) for file in Path(os.environ["HADOOP_CONF_DIR"]).glob("*-site.xml"))
    return {entry.findtext("name"): entry.findtext("value") for file in files for entry in file.iter("property")}


def settings_folder(name, changes):
    """A copy of the cluster's settings with some changed."""
    folder = shutil.copytree(os.environ["HADOOP_CONF_DIR"], Path(name).absolute())
    entries = "".join(
        f"<property><name>{key}</name><value>{value}</value></property>" for key, value in changes.items()
    )
    for file in (folder / "core-site.xml", folder / "hdfs-site.xml"):
        file.write_text(file.read_text().replace("</configuration>", f"{entries}</configuration>"))
    return str(folder)


def name_node_pair(first, second):
    """Settings for a cluster named `pair`, given each name node's RPC and HTTP addresses."""
    settings = {
        "fs.defaultFS": "hdfs://pair",
        "dfs.nameservices": "pair",
        "dfs.ha.namenodes.pair": "a,b",
        "dfs.client.failover.proxy.provider.pair": (
            "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        ),
        "dfs.client.failover.max.attempts": 3,
    }
    for name, (rpc, http) in {"a": first, "b": second}.items():
        settings |= {f"dfs.namenode.rpc-address.pair.{name}": rpc, f"dfs.namenode.http-address.pair.{name}": http}
    return settings


def test_a_dead_first_name_node_and_a_network_fault_change_nothing(local, remote, hdfs, ours, dead_address):
    dead = (dead_address, dead_address)
    alive = (ours["fs.defaultFS"].removeprefix("hdfs://"), ours["dfs.namenode.http-address"])
    pair = settings_folder("pair", name_node_pair(dead, alive))
    cut_off = settings_folder("cut-off", name_node_pair(dead, dead))
    blip = node_python(f"""
        export HADOOP_CONF_DIR={pair}
        case $mapreduce_task_attempt_id in *_m_000000_0) HADOOP_CONF_DIR={cut_off}; esac
    """)
    # YARN's daemons know nothing of the pair, so the job itself is submitted with the true settings.
    noting = launcher_hadoop(f'echo "$*" >> calls; [ $1 != jar ] || HADOOP_CONF_DIR={os.environ["HADOOP_CONF_DIR"]}')
    command = ["nb-train", f"{remote}/parquet", *OPTIONS, *ON_HADOOP, *blip, *noting, "--hadoop-tmp-dir", hdfs]

    there = mrclassify(*command, env=os.environ | {"HADOOP_CONF_DIR": pair})

    assert there.stdout == mrclassify("nb-train", local / "parquet", *OPTIONS).stdout
    assert [step.maps for step in there.steps] == [3]  # two, and the one that Hadoop tried again
    assert not re.search(r"-cat .*(\.parquet|har:)", Path("calls").read_text())  # the second name node's WebHDFS served


def test_without_webhdfs_the_launcher_reads_little_of_a_parquet_file(hdfs):
    """Here the default file system is not HDFS, and Hadoop's user is not the login's."""
    chance = np.random.default_rng(1)
    columns = {f"x{place}": chance.normal(size=600_000) for place in range(4)} | {
        "y": chance.choice(["a", "b"], 600_000)
    }
    pyarrow.parquet.write_table(pa.table(columns), "big.parquet", row_group_size=20_000)
    hadoop_fs("-put", "big.parquet", hdfs)
    hadoop_fs("-D", "fs.permissions.umask-mode=000", "-mkdir", "-p", "/user/ann")
    view = settings_folder("view", {"fs.defaultFS": "viewfs://view/"})
    counting = launcher_hadoop('[ $1 != fs ] || { set -o pipefail; hadoop "$@" | tee -a printed; exit; }')
    table = hdfs.replace("hdfs://", "viewfs://view") + "/big.parquet"
    options = ["--numeric-model", "gaussian", "--target", "y"]
    # On Java 25, some threads of Hadoop's job master forget the job's user.
    as_ann = ["-D", "yarn.app.mapreduce.am.env=HADOOP_USER_NAME=ann"]

    there = mrclassify(
        *["nb-train", table, *options, *ON_HADOOP, *counting, *as_ann, "--cmdenv", f"HADOOP_CONF_DIR={view}", "-v"],
        env=os.environ | {"HADOOP_CONF_DIR": view, "HADOOP_USER_NAME": "ann"},
    )

    assert there.stdout == mrclassify("nb-train", "big.parquet", *options).stdout
    assert os.path.getsize("printed") < os.path.getsize("big.parquet") / 4
    assert "Output directory: viewfs://view/user/ann/tmp/mrjob/" in there.stderr
    # Each mapper starts a second JVM. YARN looks only every three seconds, so it could miss a short excess.
    assert int(re.search(r"Peak Map Virtual memory \(bytes\)=(\d+)", there.stderr)[1]) < 0.9 * VIRTUAL_MEMORY_LIMIT


def test_parquet_joins_text_when_webhdfs_does_not_answer(local, remote, dead_address):
    closed = settings_folder("closed", {"dfs.namenode.http-address": dead_address})
    rows = [local / "train.csv", local / "parquet/part-5.parquet"]
    here = mrclassify("knn-predict", *rows, "--queries", local / "parquet", *OPTIONS)

    options = ["--queries", f"{remote}/parquet", "--route", "join", "--cmdenv", f"HADOOP_CONF_DIR={closed}"]
    there = mrclassify(
        "knn-predict", *rows, *OPTIONS, *options, *ON_HADOOP, env=os.environ | {"HADOOP_CONF_DIR": closed}
    )

    assert there.stdout == here.stdout


@pytest.mark.parametrize(("version", "maps"), [("3.3.4", 1), ("3.3.5", 2)])
def test_bzip2_is_split_only_by_a_hadoop_that_reads_each_row_once(version, maps):
    Path("train.csv.bz2").write_bytes(bz2.compress(tables.text(10_000, 13), 1))
    claiming = launcher_hadoop(f'[ $1 != version ] || {{ echo "Hadoop {version}"; exit; }}')

    there = mrclassify("nb-train", "train.csv.bz2", *OPTIONS, *ON_HADOOP, *claiming)

    assert there.stdout == mrclassify("nb-train", "train.csv.bz2", *OPTIONS).stdout
    assert [step.maps for step in there.steps] == [maps]
