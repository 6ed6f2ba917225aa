"""Rewrite runtime/jars.txt for a version of Storm. This needs Maven; users do not."""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PINS = Path(__file__).parents[1] / "src/wordstorm/runtime/jars.txt"
# RocksDB is most of the download, and only Nimbus's metric store uses it.
PROJECT = """<project><modelVersion>4.0.0</modelVersion>
<groupId>pin</groupId><artifactId>pin</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.apache.storm</groupId><artifactId>storm-server</artifactId><version>{}</version>
<exclusions><exclusion><groupId>org.rocksdb</groupId><artifactId>*</artifactId></exclusion></exclusions>
</dependency></dependencies></project>"""


def main(version: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "pom.xml").write_text(PROJECT.format(version))
        listing = [
            "-DincludeScope=runtime",
            "-DoutputAbsoluteArtifactFilename",
            "-DoutputFile=jars",
        ]
        subprocess.run(["mvn", "-q", "-B", "dependency:list", *listing], cwd=scratch, check=True)
        found = re.findall(
            r"(\S+:\S+):jar:(\S+?):\w+:(\S+\.jar)", Path(scratch, "jars").read_text()
        )
    pins = [
        f"{name}:{number} {hashlib.sha256(Path(path).read_bytes()).hexdigest()}\n"
        for name, number, path in found
    ]
    PINS.write_text("".join([PINS.read_text().splitlines(keepends=True)[0], *sorted(pins)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
