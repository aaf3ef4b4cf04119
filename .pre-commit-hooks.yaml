- id: bricklint
  name: bricklint
  description: Check Databricks clusters and jobs against their compute policies. Built from source on first use.
  entry: bricklint check --changed
  language: python
  files: &specs (?i)\.(jsonc?|ya?ml|tf|tfvars|tofu|tftpl|tpl|tmpl|py|toml)$
  # One process sees every changed file, so that a project is checked once.
  require_serial: true
  # Otherwise pre-commit hides the warnings of a commit that passes.
  verbose: true

- id: bricklint-system
  name: bricklint
  description: The same check, with the bricklint that is already on PATH.
  entry: bricklint check --changed
  language: system
  files: *specs
  require_serial: true
  verbose: true
