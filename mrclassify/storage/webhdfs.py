"""Byte ranges of HDFS files over the name node's HTTP interface: no JVM to start, and no bytes to skip.

It is only a short cut. It stays silent on a cluster with Kerberos or HTTPS, where `hadoop fs` does the reading.
"""

import getpass
import os
from collections import defaultdict
from functools import cached_property
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener
from xml.etree import ElementTree

ADDRESS = "dfs.namenode.http-address"
TIMEOUT_SECONDS = 10


class WebHdfs:
    def read(self, uri: str, start: int, stop: int) -> bytes | None:
        scheme, _, rest = uri.partition("://")
        authority, _, path = rest.partition("/")
        addresses = self._addresses[authority] if scheme == "hdfs" else []
        while addresses:
            user = os.environ.get("HADOOP_USER_NAME") or getpass.getuser()
            query = urlencode({"op": "OPEN", "offset": start, "length": stop - start, "user.name": user})
            url = f"http://{addresses[0]}/webhdfs/v1/{quote(path)}?{query}"
            try:
                with build_opener(ProxyHandler({})).open(url, timeout=TIMEOUT_SECONDS) as response:
                    return response.read()
            except (OSError, HTTPException):
                del addresses[0]  # on standby, secured or out of reach
        return None

    @cached_property
    def _addresses(self) -> dict[str, list[str]]:
        """The name nodes still worth asking, by the authority of a URI. Only the default file system has any."""
        settings = _settings()
        default = urlsplit(settings.get("fs.defaultFS", ""))
        if default.scheme != "hdfs" or settings.get("hadoop.security.authentication", "simple") != "simple":
            return defaultdict(list)
        pair = [address for name, address in settings.items() if name.startswith(f"{ADDRESS}.{default.netloc}.")]
        single = settings.get(ADDRESS, "0.0.0.0:9870").replace("0.0.0.0", default.hostname or "")
        return defaultdict(list, dict.fromkeys(["", default.netloc], pair or [single]))


def _settings() -> dict[str, str]:
    home = os.environ.get("HADOOP_HOME")
    folder = os.environ.get("HADOOP_CONF_DIR") or (f"{home}/etc/hadoop" if home else "/etc/hadoop/conf")
    try:
        files = [ElementTree.parse(Path(folder, name)) for name in ("core-site.xml", "hdfs-site.xml")]
    except (OSError, ElementTree.ParseError):
        return {}
    entries = (entry for file in files for entry in file.iter("property"))
    return {entry.findtext("name", "").strip(): entry.findtext("value", "").strip() for entry in entries}
