# goreleaser release --snapshot --clean    builds everything into dist/, and publishes nothing
version: 2
project_name: klogspan

before:
  hooks:
    - make completions

builds:
  - main: ./cmd/klogspan
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    # deploy/krew/klogspan.yaml has these names.
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs
      - deploy
      - collector/examples
      - src: bin/completions/*
        dst: completions

nfpms:
  - formats: [deb]
    maintainer: The klogspan maintainers
    description: Rebuilds kube-apiserver logs as traces, and says what was slow
    license: Apache-2.0
    section: admin
    contents:
      - src: /usr/bin/klogspan
        dst: /usr/bin/kubectl-klogspan
        type: symlink
      - src: deploy/rbac
        dst: /usr/share/doc/klogspan/deploy/rbac
      - src: bin/completions/klogspan.bash
        dst: /usr/share/bash-completion/completions/klogspan
      - src: bin/completions/klogspan.zsh
        dst: /usr/share/zsh/vendor-completions/_klogspan
      - src: bin/completions/klogspan.fish
        dst: /usr/share/fish/vendor_completions.d/klogspan.fish
      - src: LICENSE
        dst: /usr/share/doc/klogspan/copyright

checksum:
  name_template: checksums.txt

release:
  draft: true
