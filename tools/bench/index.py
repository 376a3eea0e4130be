"""Large chart indexes, shaped like those of the big public repositories."""

import hashlib
import re
from pathlib import Path

VERSIONS_PER_CHART = 200
_ENTRY = """\
  - annotations:
      category: Infrastructure
      images: |
        - name: {name}
          image: registry.example.com/library/{name}:{version}-r{number}
        - name: {name}-exporter
          image: registry.example.com/library/{name}-exporter:1.{number}.0
      licenses: Apache-2.0
    apiVersion: v2
    appVersion: {version}
    created: "2024-01-01T00:00:00.{number:09}Z"
    dependencies:
    - name: common
      repository: oci://registry.example.com/charts
      tags:
      - common
      version: 2.x.x
    description: The chart {name} stands for one of the many that a large repository
      holds, and that nobody here has asked for.
    digest: "{digest}"
    home: https://example.com/{name}
    icon: https://example.com/assets/{name}/icon.png
    keywords:
    - {name}
    - filler
    maintainers:
    - name: The maintainers of {name}
      url: https://example.com/maintainers
    name: {name}
    sources:
    - https://git.example.com/charts/tree/main/{name}
    urls:
    - {name}-{version}.tgz
    version: {version}
"""


def _history(name: str, count: int) -> str:
    # Outside any range that the fleet asks for, since these versions have no archives.
    versions = ((number, f"9000.{number}.0") for number in range(count, 0, -1))
    return "".join(
        _ENTRY.format(
            name=name,
            version=version,
            number=number,
            digest=hashlib.sha256(f"{name}{version}".encode()).hexdigest(),
        )
        for number, version in versions
    )


def write_padded_index(index: str, size: int, path: Path, *, all_in_use: bool) -> None:
    """The real charts get a history too, and come last, so that a reader cannot stop early."""
    head, key, real = index.partition("entries:\n")
    chart_key = re.compile(r"^  ([^ -].*):\n", re.MULTILINE)
    one_version_each = sum(len(_history(name, 1)) for name in chart_key.findall(real))
    fitting = size // one_version_each
    versions = fitting if all_in_use else min(fitting, VERSIONS_PER_CHART)
    real = chart_key.sub(lambda found: found[0] + _history(found[1], versions), real)
    with path.open("w") as file:
        written, count = file.write(head + key) + len(real), 0
        while written < size:
            name = f"filler-{count:04}"
            written += file.write(f"  {name}:\n{_history(name, VERSIONS_PER_CHART)}")
            count += 1
        file.write(real)
