- id: migrator
  name: old saves are unharmed
  description: Loads the saves of every release with the code that is being committed.
  entry: migrator verify
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
