"""Byte ranges of HDFS files over the name node's HTTP interface: no JVM to start, and no bytes to skip.

It is only a short cut. It stays silent on a cluster with Kerberos or HTTPS, where `hadoop fs` does the reading.
"""

import getpass
import os
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener
from xml.etree import ElementTree

from mrclassify.storage.remote import split_uri

ADDRESS = "dfs.namenode.http-address"
TIMEOUT_SECONDS = 10


class WebHdfs:
    """Serves the default file system only. Threads may share one."""

    def __init__(self) -> None:
        self._settings = _settings()
        self._default = urlsplit(self._settings.get("fs.defaultFS", ""))
        self.default_root = f"hdfs://{self._default.netloc}/"
        self._failed: set[str] = set()  # name nodes on standby, secured or out of reach

    def read(self, uri: str, start: int, stop: int) -> bytes | None:
        """These bytes of a file, or None if no name node gives them."""
        root, path = split_uri(uri)
        if root not in ("hdfs:///", self.default_root):
            return None
        for address in (address for address in self._addresses() if address not in self._failed):
            user = os.environ.get("HADOOP_USER_NAME") or getpass.getuser()
            query = urlencode({"op": "OPEN", "offset": start, "length": stop - start, "user.name": user})
            url = f"http://{address}/webhdfs/v1/{quote(path)}?{query}"
            try:
                with build_opener(ProxyHandler({})).open(url, timeout=TIMEOUT_SECONDS) as response:
                    data = response.read()
            except OSError, HTTPException:
                self._failed.add(address)
            else:
                # A data node's reply may have no stated length, so a broken connection looks like the file's end.
                return data if len(data) == stop - start else None
        return None

    def _addresses(self) -> list[str]:
        settings, default = self._settings, self._default
        if default.scheme != "hdfs" or settings.get("hadoop.security.authentication", "simple") != "simple":
            return []
        pair = [address for name, address in settings.items() if name.startswith(f"{ADDRESS}.{default.netloc}.")]
        return pair or [settings.get(ADDRESS, "0.0.0.0:9870").replace("0.0.0.0", default.hostname or "")]


def _settings() -> dict[str, str]:
    home = os.environ.get("HADOOP_HOME")
    folder = os.environ.get("HADOOP_CONF_DIR") or (f"{home}/etc/hadoop" if home else "/etc/hadoop/conf")
    try:
        files = [ElementTree.parse(Path(folder, name)) for name in ("core-site.xml", "hdfs-site.xml")]
    except OSError, ElementTree.ParseError:
        return {}
    entries = (entry for file in files for entry in file.iter("property"))
    return {entry.findtext("name", "").strip(): entry.findtext("value", "").strip() for entry in entries}
