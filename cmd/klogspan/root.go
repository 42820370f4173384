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
		Short: "Say why a Kubernetes control plane was slow or broken, from its logs",
		Long: `klogspan reads kube-apiserver, audit and etcd logs, says what was slow or broken
and why, and rebuilds them as OpenTelemetry traces. Start with explain.`,
		Example: `  klogspan explain --from-cluster
  klogspan explain /var/log/pods /var/log/kubernetes
  klogspan report must-gather.tar.gz --open
  klogspan convert apiserver.log audit.log --endpoint http://localhost:4317`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("klogspan {{.Version}}\n")
	cobra.EnableCommandSorting = false // They are in the order in which an incident needs them.
	root.AddCommand(
		newExplainCommand(), newTopCommand(), newShowCommand(), newReportCommand(),
		newDiffCommand(), newCollectCommand(), newConvertCommand(), newFollowCommand(),
	)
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
