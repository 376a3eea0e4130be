"""Large chart indexes, shaped like those of the big public repositories."""

import hashlib
from pathlib import Path

_VERSIONS_PER_CHART = 200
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


def write_padded_index(index: str, size: int, path: Path) -> None:
    """The real entries come last, so that a reader cannot stop early."""
    head, key, real = index.partition("entries:\n")
    with path.open("w") as file:
        written, count = file.write(head + key) + len(real), 0
        while written < size:
            chart, number = divmod(count, _VERSIONS_PER_CHART)
            name, version = f"filler-{chart:04}", f"1.{_VERSIONS_PER_CHART - number}.0"
            digest = hashlib.sha256(f"{name}{version}".encode()).hexdigest()
            entry = _ENTRY.format(name=name, version=version, number=number, digest=digest)
            written += file.write(entry if number else f"  {name}:\n{entry}")
            count += 1
        file.write(real)
