# Both always run: any file can be values or part of a chart, and deleting one counts too.
- id: syncer-validate
  name: syncer validate
  description: Checks the manifests and the dependency graph, with no network.
  entry: syncer validate
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]

- id: syncer-lock
  name: syncer lock --check
  description: Fails if syncer.lock is behind the manifests.
  entry: syncer lock --check
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
