version: "2"

run:
  build-tags: [bench, sweep, traps]

linters:
  enable:
    - bidichk
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/nprog/nprog]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
