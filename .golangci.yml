version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
  exclusions:
    rules:
      # Closing what was only read cannot lose anything.
      - linters: [errcheck]
        source: "defer .*\\.Close\\(\\)"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [egg-checkpoint]
