package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set in releases with -ldflags "-X main.version=v1.2.3".
var version string

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "klogspan",
		Short: "Rebuild kube-apiserver logs as traces, and see what was slow",
		Long: `klogspan rebuilds kube-apiserver, audit and etcd logs as OpenTelemetry traces,
and says what was slow and why.`,
		Example: `  klogspan explain --from-cluster
  klogspan show apiserver.log
  klogspan explain must-gather.tar.gz
  klogspan convert apiserver.log audit.log --endpoint http://localhost:4317`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("klogspan {{.Version}}\n")
	root.AddCommand(newConvertCommand(), newExplainCommand(), newReportCommand(), newShowCommand(), newTopCommand(), newDiffCommand(), newCollectCommand(), newFollowCommand())
	return root
}

// addCompletion adds cobra's own command, which would take a mistyped shell for a
// call for help, and print that where a script is expected.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(klogspan completion bash)"
	completion.RunE = func(*cobra.Command, []string) error {
		return usageErrorf("name a shell: bash, zsh, fish or powershell")
	}
}

// buildVersion returns the release, or else what the go command recorded of the checkout.
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
