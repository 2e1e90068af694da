- id: kmd-validate
  name: kmd validate
  description: Check the repository's vault.
  entry: kmd validate
  language: python
  # Deleting or renaming one page can break another, so the whole vault is checked on every commit.
  pass_filenames: false
  always_run: true
