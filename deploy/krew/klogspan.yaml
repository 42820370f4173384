# The krew manifest. `render` fills in a release's version and checksums.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: klogspan
spec:
  version: v@VERSION@
  homepage: https://github.com/klogspan/klogspan
  shortDescription: Say why a control plane is slow or broken
  description: |
    Reads the logs of kube-apiserver, etcd, the scheduler and the controller
    manager, and says what was slow or broken, why, and what to do next:
      kubectl klogspan explain --from-cluster
    It needs to list the control plane's pods and to read their logs.
  platforms:
    - selector: {matchLabels: {os: linux, arch: amd64}}
      uri: https://github.com/klogspan/klogspan/releases/download/v@VERSION@/klogspan_@VERSION@_linux_amd64.tar.gz
      sha256: "@klogspan_@VERSION@_linux_amd64.tar.gz@"
      bin: klogspan
    - selector: {matchLabels: {os: linux, arch: arm64}}
      uri: https://github.com/klogspan/klogspan/releases/download/v@VERSION@/klogspan_@VERSION@_linux_arm64.tar.gz
      sha256: "@klogspan_@VERSION@_linux_arm64.tar.gz@"
      bin: klogspan
    - selector: {matchLabels: {os: darwin, arch: amd64}}
      uri: https://github.com/klogspan/klogspan/releases/download/v@VERSION@/klogspan_@VERSION@_darwin_amd64.tar.gz
      sha256: "@klogspan_@VERSION@_darwin_amd64.tar.gz@"
      bin: klogspan
    - selector: {matchLabels: {os: darwin, arch: arm64}}
      uri: https://github.com/klogspan/klogspan/releases/download/v@VERSION@/klogspan_@VERSION@_darwin_arm64.tar.gz
      sha256: "@klogspan_@VERSION@_darwin_arm64.tar.gz@"
      bin: klogspan
    - selector: {matchLabels: {os: windows, arch: amd64}}
      uri: https://github.com/klogspan/klogspan/releases/download/v@VERSION@/klogspan_@VERSION@_windows_amd64.zip
      sha256: "@klogspan_@VERSION@_windows_amd64.zip@"
      bin: klogspan.exe
    - selector: {matchLabels: {os: windows, arch: arm64}}
      uri: https://github.com/klogspan/klogspan/releases/download/v@VERSION@/klogspan_@VERSION@_windows_arm64.zip
      sha256: "@klogspan_@VERSION@_windows_arm64.zip@"
      bin: klogspan.exe
