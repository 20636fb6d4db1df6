- id: fencec-fmt
  name: fencec fmt
  description: Rewrites the changed policies in the canonical style.
  entry: fencec fmt
  language: rust
  files: \.fence$

- id: fencec-check
  name: fencec check
  description: Checks the repository's policy when any of its files changes.
  entry: fencec check
  language: rust
  files: \.fence$
  # An included file is no policy by itself.
  pass_filenames: false
