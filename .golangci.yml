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
    # A question flows from a front to query, to a store or the cache, to analysis, and to ui. A record flows from capture
    # to a store. Imports point toward checkpoint. Each rule names what one part must not import, and any exceptions.
    depguard:
      rules:
        nothing-imports-the-commands:
          files: ["**/internal/**", "**/checkpoint/*.go", "**/gitinfo/**", "**/remote/**", "**/output/**", "**/completions/**", "!$test"]
          deny:
            - {pkg: egg-checkpoint/cmd, desc: imports never lead back to cmd}
        the-format-stands-alone:
          files: ["**/checkpoint/*.go", "!$test"]
          deny:
            - {pkg: egg-checkpoint/, desc: checkpoint imports nothing of ours and does no I/O}
            - {pkg: os, desc: checkpoint imports nothing of ours and does no I/O}
            - {pkg: net, desc: checkpoint imports nothing of ours and does no I/O}
        plumbing-knows-no-other-part:
          files: ["**/gitinfo/**", "**/remote/**", "**/output/**", "**/internal/base/**", "!$test"]
          list-mode: lax
          allow: [egg-checkpoint/internal/base]
          deny:
            - {pkg: egg-checkpoint/internal/, desc: plumbing knows no other part}
        analysis-is-pure:
          files: ["**/internal/analysis/**", "!**/internal/analysis/price/*/**", "!$test"]
          list-mode: lax
          allow: [egg-checkpoint/internal/analysis, egg-checkpoint/internal/base]
          deny:
            - {pkg: egg-checkpoint/internal/, desc: analysis is functions of checkpoints}
            - {pkg: egg-checkpoint/gitinfo, desc: analysis is functions of checkpoints}
            - {pkg: egg-checkpoint/remote, desc: analysis is functions of checkpoints}
            - {pkg: os, desc: analysis is functions of checkpoints}
            - {pkg: net/http, desc: analysis is functions of checkpoints}
        the-cache-derives-from-a-store:
          files: ["**/internal/cache/**", "!$test"]
          list-mode: lax
          allow: [egg-checkpoint/internal/cache, egg-checkpoint/internal/analysis, egg-checkpoint/internal/base, egg-checkpoint/internal/store]
          deny:
            - {pkg: egg-checkpoint/internal/, desc: the cache knows stores and analysis alone}
            - {pkg: egg-checkpoint/output, desc: the cache knows stores and analysis alone}
        a-store-knows-no-question:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - {pkg: egg-checkpoint/internal/query, desc: questions and fronts lie above the stores}
            - {pkg: egg-checkpoint/internal/serve, desc: questions and fronts lie above the stores}
            - {pkg: egg-checkpoint/internal/ui, desc: questions and fronts lie above the stores}
            - {pkg: egg-checkpoint/internal/capture, desc: questions and fronts lie above the stores}
            - {pkg: egg-checkpoint/internal/snapshot, desc: questions and fronts lie above the stores}
        choosing-a-store-opens-none:
          files: ["**/internal/store/locate/**", "!$test"]
          deny:
            - {pkg: egg-checkpoint/internal/store/access, desc: locate says where a store is and access opens it}
            - {pkg: egg-checkpoint/internal/store/gitobjects, desc: locate says where a store is and access opens it}
            - {pkg: egg-checkpoint/remote, desc: locate says where a store is and access opens it}
        a-question-changes-and-prints-nothing:
          files: ["**/internal/query/**", "!$test"]
          list-mode: lax
          allow: [egg-checkpoint/internal/serve/api]
          deny:
            - {pkg: egg-checkpoint/internal/store/publish, desc: a question only reads}
            - {pkg: egg-checkpoint/internal/capture, desc: a question only reads}
            - {pkg: egg-checkpoint/internal/ui, desc: a question only reads}
            - {pkg: egg-checkpoint/internal/serve, desc: a question only reads}
            - {pkg: egg-checkpoint/internal/snapshot, desc: a question only reads}
        a-declaration-chooses-no-answerer:
          files: ["**/internal/query/*.go", "**/internal/query/question/**", "**/internal/query/param/**", "!$test"]
          list-mode: lax
          allow: [egg-checkpoint/internal/query/param]
          deny:
            - {pkg: egg-checkpoint/internal/query/, desc: any answerer must do}
            - {pkg: egg-checkpoint/internal/cache, desc: any answerer must do}
            - {pkg: egg-checkpoint/internal/store, desc: any answerer must do}
        capture-has-no-front:
          files: ["**/internal/capture/**", "!$test"]
          list-mode: lax
          allow: [egg-checkpoint/internal/serve/api]
          deny:
            - {pkg: egg-checkpoint/internal/ui, desc: capture leads from transcripts to a store}
            - {pkg: egg-checkpoint/internal/serve, desc: capture leads from transcripts to a store}
            - {pkg: egg-checkpoint/internal/snapshot, desc: capture leads from transcripts to a store}
        only-readers-know-an-agent:
          files: ["**/internal/capture/*.go", "**/internal/analysis/**", "**/internal/query/**", "**/internal/cache/**", "**/internal/store/**", "!$test"]
          deny:
            - {pkg: egg-checkpoint/internal/capture/agent, desc: all else sees neutral events}
        servers-lay-nothing-out:
          files: ["**/internal/serve/**", "!$test"]
          deny:
            - {pkg: egg-checkpoint/internal/ui, desc: routes and tools give JSON}
            - {pkg: egg-checkpoint/internal/snapshot, desc: routes and tools give JSON}
        snapshots-stand-apart:
          files: ["**/internal/snapshot/**", "!$test"]
          list-mode: lax
          allow: [egg-checkpoint/internal/snapshot, egg-checkpoint/internal/base]
          deny:
            - {pkg: egg-checkpoint/internal/, desc: snapshots must last and share nothing with the cache}
        only-commands-use-cobra:
          files: ["**/internal/**"]
          deny:
            - pkg: github.com/spf13/cobra
              desc: flags end in cmd/
        test-helpers-stay-in-tests:
          files: ["!$test", "!**/internal/testkit/**", "!**/querytest/**"]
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
