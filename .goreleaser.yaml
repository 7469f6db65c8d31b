version: 2
project_name: egg-checkpoint

before:
  hooks:
    - go test ./cmd -run TestManPages -manpages ../build/man

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X egg-checkpoint/cmd.version={{ .Version }}"]

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README.md
      - CHANGELOG.md
      - docs/*
      - completions/egg-checkpoint.*
      - completions/_egg-checkpoint
      - {src: build/man/*, dst: man, strip_parent: true}

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb]
    section: devel
    maintainer: The egg-checkpoint project
    description: Ask what coding agents did, what failed and what it cost
    dependencies: ["git (>= 1:2.31)"]
    contents:
      - {src: completions/egg-checkpoint.bash, dst: /usr/share/bash-completion/completions/egg-checkpoint}
      - {src: completions/_egg-checkpoint, dst: /usr/share/zsh/vendor-completions/_egg-checkpoint}
      - {src: completions/egg-checkpoint.fish, dst: /usr/share/fish/vendor_completions.d/egg-checkpoint.fish}
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: README.md, dst: /usr/share/doc/egg-checkpoint/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/egg-checkpoint/CHANGELOG.md}
      - {src: docs/*, dst: /usr/share/doc/egg-checkpoint/docs/}

snapshot:
  version_template: "0.1.0-dev+{{ .ShortCommit }}"

changelog:
  disable: true
