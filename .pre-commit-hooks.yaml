- id: kmd-validate
  name: kmd validate
  description: Check the repository's vault.
  entry: kmd validate
  language: python
  # Deleting or renaming one page can break another, so the whole vault is checked on every commit.
  pass_filenames: false
  always_run: true
- id: kmd-check
  name: kmd check
  description: Judge the staged change by the vault's triggers.
  entry: kmd check --staged
  stages: [pre-commit]
  # Otherwise pre-commit hides the warnings and pages of a commit that passes.
  verbose: true
  language: python
  pass_filenames: false
  always_run: true
