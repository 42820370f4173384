package k8s

import "fmt"

// What systemd, the kernel and the kubelet call the control plane's processes.
// Before version 250 or so, systemd names a unit that starts or stops only by
// its description.
const (
	unitNames = `k3s|rke2-server|k0scontroller|etcd|kube-apiserver|kube-scheduler|kube-controller-manager|` +
		`microk8s\.daemon-(?:kubelite|apiserver|k8s-dqlite|etcd)|k8s\.(?:kube-apiserver|k8s-dqlite|etcd)`
	unitDescriptions = `Lightweight Kubernetes|Rancher Kubernetes Engine v2 \(server\)|Kubernetes (?:API Server|Scheduler|Controller Manager)`
	unitActedOn      = `^\w+ (?:snap\.|Service for snap application )?(?P<unit>(?i:` + unitNames + `|` + unitDescriptions + `))(?:\.service|\.+$| - |$| [Ss]erv| key-value)`
	unitNamed        = `^(?:snap\.)?(?P<unit>` + unitNames + `)\.service: `
	unitBlamed       = `^(?:snap\.)?(?P<unit>(?P<culprit>` + unitNames + `))\.service: `

	staticName = `(?P<container>kube-apiserver|etcd|kube-scheduler|kube-controller-manager)`
	staticPod  = `kube-system/` + staticName + `-[^" ]+`
	// Before 1.21 the kubelet writes NAME_NAMESPACE(UID).
	oldStaticPod = staticName + `-[^" ]+_kube-system\(`
)

const (
	readContainerLog = "The reason is at the end of that container's own log, under /var/log/pods."
	showContainerLog = "crictl logs $(crictl ps -a -q -l --name {container})"
)

// unsyncedPod finds the control plane's static pod in "Error syncing pod".
var unsyncedPod = patterns(`pod="`+staticPod+`" podUID="?[\w-]+"?$`, `^Error syncing pod \S+ \("`+oldStaticPod)

func failedSync(err string) string {
	return klogLine('E', "pod_workers.go", fmt.Sprintf(`"Error syncing pod, skipping" err=%q pod="kube-system/etcd-cp-1" podUID="5d1e"`, err))
}

// unitLines are the starts of systemd's lines about one of unitNames.
var unitLines = texts{"k3s.", "rke2-server.", "k0scontroller.", "etcd.", "kube-", "snap.", "microk8s."}

// hostSigns are what others on the machine say of a control plane's process.
// Each names it in the field unit or container.
var hostSigns = []Sign{
	{
		ID: "unit-starting", Program: Systemd, Role: Note,
		Prefix: texts{"Starting ", "Started "}, Fields: patterns(unitActedOn), Needs: "unit",
		Title:   "systemd started {unit|a unit}",
		Example: journalLine("systemd[1]", "Starting k3s.service - Lightweight Kubernetes..."),
	},
	{
		ID: "unit-stopping", Program: Systemd, Role: Stopping,
		Prefix: texts{"Stopping "}, Fields: patterns(unitActedOn), Needs: "unit",
		Title:   "systemd was asked to stop {unit|a unit}",
		Example: journalLine("systemd[1]", "Stopping rke2-server.service - Rancher Kubernetes Engine v2 (server)..."),
	},
	{
		ID: "unit-stopped", Program: Systemd, Role: Stopping,
		Prefix: unitLines, Contains: texts{": Deactivated successfully", ": Succeeded"}, Fields: patterns(unitNamed), Needs: "unit",
		Title:   "{unit|a unit} stopped in good order",
		Example: journalLine("systemd[1]", "etcd.service: Deactivated successfully."),
	},
	{
		ID: "unit-out-of-memory", Program: Systemd, Role: Proof, Cause: Killed, Harm: Failing,
		Prefix: unitLines, Contains: texts{"Failed with result 'oom-kill'"}, Fields: patterns(unitBlamed), Needs: "unit",
		Title:   "{unit|a unit} was killed for lack of memory",
		Next:    "Give the machine or the unit more memory, and look for large lists just before the kill.",
		Command: "journalctl -k | grep -i -B3 -A20 'out of memory'",
		Example: journalLine("systemd[1]", "k3s.service: Failed with result 'oom-kill'."),
	},
	{
		ID: "unit-killed", Program: Systemd, Role: Proof, Cause: Killed, Harm: Failing, Vague: true,
		Prefix: unitLines, Contains: texts{"code=killed, status=9/KILL"}, Fields: patterns(unitBlamed), Needs: "unit",
		Title:   "{unit|a unit} was killed with SIGKILL",
		Next:    "The kernel's log says whether memory ran out. If not, somebody killed it, or it took too long to stop.",
		Command: "journalctl -k | grep -i 'out of memory'",
		Example: journalLine("systemd[1]", "kube-apiserver.service: Main process exited, code=killed, status=9/KILL"),
	},
	{
		ID: "unit-exited", Program: Systemd, Role: Symptom, Harm: Failing,
		Prefix: unitLines, Contains: texts{"code=exited, status=", "code=dumped, status=", "code=killed, status="},
		Unless: texts{"status=0/", "status=143", "/TERM", "/INT", "/HUP"},
		Fields: patterns(unitNamed + `Main process exited, code=\w+, status=(?P<status>[\w/]+)`), Needs: "unit",
		Title:   "{unit|a unit} exited with status {status|other than 0}",
		Next:    "Read the unit's last lines before the exit.",
		Example: journalLine("systemd[1]", "k3s.service: Main process exited, code=exited, status=1/FAILURE"),
	},
	{
		ID: "unit-start-timed-out", Program: Systemd, Role: Symptom, Shows: StartFailed, Harm: Failing,
		Prefix: unitLines, Contains: texts{"start operation timed out", "Start operation timed out"}, Fields: patterns(unitNamed), Needs: "unit",
		Title:   "systemd stopped {unit|a unit} because it did not become ready in time",
		Next:    "Its last lines say what it waited for. A member of etcd waits for a majority, and needs TimeoutStartSec=0.",
		Example: journalLine("systemd[1]", "etcd.service: start operation timed out. Terminating."),
	},
	{
		ID: "process-out-of-memory", Program: Systemd, Role: Proof, Cause: Killed, Harm: Failing,
		Prefix: texts{"Out of memory: Kill", "Memory cgroup out of memory: Kill"},
		// The kernel keeps 15 bytes of a name.
		Fields:  patterns(`process \d+ \((?P<unit>(?P<culprit>kube-apiserver|etcd|kube-scheduler|kube-controller|k3s-server|rke2|kubelite|k8s-dqlite))\)`),
		Needs:   "unit",
		Title:   "the kernel killed {unit|a process} for lack of memory",
		Next:    "Give the machine more memory or raise the container's limit, and look for large lists just before the kill.",
		Command: "journalctl -k | grep -i -B3 -A20 'out of memory'",
		Example: journalLine("kernel", "Out of memory: Killed process 4120 (kube-apiserver) total-vm:9120340kB, anon-rss:7340032kB"),
	},
	{
		ID: SignReboot, Program: Systemd, Role: Stopping,
		Prefix: texts{
			"System is rebooting", "System is powering down", "System is halting", "The system will reboot now", "The system will power off now",
			"Reached target System Reboot", "Reached target System Power Off", "Reached target Reboot", "Reached target Power-Off",
			"Reached target reboot.target", "Reached target poweroff.target", "Stopped target Multi-User System", "Stopped target multi-user.target",
		},
		Title:   "the machine was shut down",
		Example: journalLine("systemd-logind[702]", "System is rebooting."),
	},
	{
		// A startup probe fails at every start until the process is ready.
		ID: SignProbeFailed, Program: Kubernetes, Role: Note,
		Prefix: texts{"Probe failed", "SyncLoop (probe)", "Liveness probe for ", "Startup probe for "},
		Fields: patterns(
			`^Probe failed probeType="(?P<probe>Liveness|Startup)" pod="`+staticPod,
			`^SyncLoop \(probe\) probe="(?P<probe>liveness|startup)" status="unhealthy" pod="`+staticPod,
			`^(?P<probe>Liveness|Startup) probe for "`+oldStaticPod+`[^"]*" failed`,
		),
		Needs:   "container",
		Title:   "the {probe|health} probe of {container|a static pod} failed",
		Example: klogLine('I', "prober.go", `"Probe failed" probeType="Liveness" pod="kube-system/etcd-cp-1" podUID="5d1e" containerName="etcd" probeResult="failure"`),
	},
	{
		ID: "container-stopping", Program: Kubernetes, Role: Stopping,
		Prefix: texts{"Killing container with a grace period"},
		Fields: patterns(`^Killing container with a grace period(?: override)? pod="` + staticPod), Needs: "container",
		Title:   "the kubelet stopped {container|a static pod}",
		Example: klogLine('I', "kuberuntime_container.go", `"Killing container with a grace period" pod="kube-system/kube-apiserver-cp-1" podUID="5d1e" gracePeriod=30`),
	},
	{
		// The kubelet doubles its wait from 10 s, so one of minutes follows five exits or more.
		ID: "container-long-crash-loop", Program: Kubernetes, Role: Symptom, Shows: APIDown, Harm: Failing,
		Prefix: texts{"Error syncing pod"}, Contains: texts{"with CrashLoopBackOff"},
		Fields: patterns(`[Bb]ack-off (?:2m40s|5m0s) restarting failed container=\S+ pod=` + oldStaticPod), Needs: "container",
		Title:   "{container|a static pod} has been in a crash loop for minutes",
		Next:    readContainerLog,
		Command: showContainerLog,
		Example: failedSync(`failed to "StartContainer" for "etcd" with CrashLoopBackOff: "back-off 5m0s restarting failed container=etcd pod=etcd-cp-1_kube-system(5d1e)"`),
	},
	{
		ID: "container-crash-loop", Program: Kubernetes, Role: Symptom, Shows: APIDown, Harm: Failing, Grace: apiStarts,
		Prefix: texts{"Error syncing pod"}, Contains: texts{"with CrashLoopBackOff"}, Fields: unsyncedPod, Needs: "container",
		Title:   "{container|a static pod} is in a crash loop",
		Next:    readContainerLog,
		Command: showContainerLog,
		Example: failedSync(`failed to "StartContainer" for "etcd" with CrashLoopBackOff: "back-off 40s"`),
	},
	{
		ID: "container-not-started", Program: Kubernetes, Role: Proof, Shows: APIDown, Cause: Configuration, Harm: Failing, Grace: apiStarts,
		Prefix: texts{"Error syncing pod"}, Fields: unsyncedPod, Needs: "container",
		Contains: texts{
			"with ErrImage", "with ImagePullBackOff", "with InvalidImageName", "with CreatePodSandboxError", "with CreateContainerConfigError",
			"with CreateContainerError", "with RunContainerError",
		},
		Title:   "the kubelet cannot start {container|a static pod}",
		Next:    "The error says whether it is the image, the sandbox or the command. Check the manifest in /etc/kubernetes/manifests, and the way to the registry.",
		Example: failedSync(`failed to "StartContainer" for "etcd" with ImagePullBackOff: "Back-off pulling image"`),
	},
	{
		ID: "manifest-invalid", Program: Kubernetes, Role: Proof, Shows: APIDown, Cause: Configuration, Harm: Failing, Grace: aMoment,
		Prefix: texts{"Could not process manifest file", "Can't process manifest file"},
		Fields: patterns(`(?P<culprit>/[\w./-]+/` + staticName + `\.(?:ya?ml|json|manifest))[:"]`), Needs: "container",
		Title:   "the kubelet cannot read {culprit|a manifest}, so {container|its pod} does not run as it is written",
		Next:    "Correct the line or field that the error names. The kubelet reads the file again within 20 s.",
		Example: klogLine('E', "file.go", `"Could not process manifest file" err="couldn't parse as pod(yaml: line 7: could not find expected ':')" path="/etc/kubernetes/manifests/etcd.yaml"`),
	},
}
