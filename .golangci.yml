version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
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
    # A request flows one way: flags, then the store's place, a source, a query, and its rendering.
    depguard:
      rules:
        nothing-imports-the-commands:
          files: ["**/internal/**", "**/checkpoint/**", "**/gitinfo/**", "**/remote/**", "**/output/**", "**/completions/**"]
          deny:
            - pkg: egg-checkpoint/cmd
              desc: imports point toward checkpoint/, never back to cmd/
        the-format-stands-alone:
          files: ["**/checkpoint/*.go", "!$test"]
          deny:
            - pkg: egg-checkpoint/
              desc: checkpoint/ imports nothing of ours
            - pkg: os
              desc: checkpoint/ does no I/O
            - pkg: net
              desc: checkpoint/ does no I/O
        sources-know-no-queries:
          files: ["**/internal/store/source/**", "**/internal/store/gitobjects/**", "**/internal/cache/**", "**/remote/**", "**/gitinfo/**", "!$test"]
          deny:
            - pkg: egg-checkpoint/internal/query
              desc: queries are written above the sources
            - pkg: egg-checkpoint/internal/settings
              desc: a source is handed what it needs
            - pkg: egg-checkpoint/output
              desc: a source prints nothing
        queries-know-no-front-end:
          files: ["**/internal/query/*.go", "**/internal/analysis/cost/**", "!$test"]
          deny:
            - pkg: egg-checkpoint/internal/query/reader
              desc: a query does not choose its source
            - pkg: egg-checkpoint/remote
              desc: a query does not choose its source
            - pkg: egg-checkpoint/output
              desc: a query prints nothing
        choosing-a-store-opens-none:
          files: ["**/internal/store/locate/**", "!$test"]
          deny:
            - pkg: egg-checkpoint/internal/store/access
              desc: locate says where the store is, and access opens it
            - pkg: egg-checkpoint/internal/store/gitobjects
              desc: locate says where the store is, and access opens it
            - pkg: egg-checkpoint/remote
              desc: locate says where the store is, and access opens it
        reading-writes-no-store:
          files: ["**/internal/query/reader/**", "**/internal/query/**", "**/internal/serve/mcpserver/**", "!$test"]
          deny:
            - pkg: egg-checkpoint/internal/store/publish
              desc: a question changes no store
            - pkg: egg-checkpoint/internal/capture
              desc: a question changes no store
        only-commands-use-cobra:
          files: ["**/internal/**"]
          deny:
            - pkg: github.com/spf13/cobra
              desc: flags end in cmd/
        test-helpers-stay-in-tests:
          files: ["!$test", "!**/internal/testkit/**"]
          deny:
            - pkg: egg-checkpoint/internal/testkit
              desc: it is for tests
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
