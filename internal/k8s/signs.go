package k8s

import (
	"fmt"
	"regexp"
	"slices"
	"time"
)

// Signs is the table of signs. The first row that matches a line wins, so the
// order says which part of a line counts.
//
// A line has a subject, such as a hook or a dial, and a reason, such as an
// expired certificate. Mostly the reason says more, and comes first. But a
// webhook's or a workload's error is theirs whatever its reason.
var Signs = slices.Concat(
	// What is no fault.
	processSigns, hostSigns, etcdNotes,
	// Subjects that own their reasons.
	extensionSigns, tunnelSigns, nodeSigns, authSigns,
	// Reasons.
	resourceSigns, encryptionSigns, certificateSigns, etcdSigns, configurationSigns, sqlSigns,
	// Subjects, and the reasons that say little.
	storeSigns, routineSigns, apiSigns,
	[]Sign{{
		ID: SignOther, Program: anyServer | Systemd, Role: Symptom, Harm: Minor,
		Title:   "an error was logged that klogspan does not know",
		Next:    "Read the lines around the first one. Its file and line number lead to the code that printed it.",
		Example: klogLine('E', "tally.go", `could not balance the tally sheet`),
	}},
)

const anyServer = Kubernetes | Etcd | Kine

// How long healthy clusters print a kind of line: the values of Sign.Grace.
const (
	// Static pods and units start together, and etcd listens within a second or two.
	storeStarts = 5 * time.Second
	// A restart of one process, or the few tries of one client.
	aMoment = 10 * time.Second
	// The apiserver listens and writes its roles. kubeadm's clients wait for both.
	apiStarts = 30 * time.Second
	// etcd's prober reports every 5 s, and a member that restarts is away for some of them.
	memberRestarts = 30 * time.Second
	// A pod is scheduled, pulled and found ready. metrics-server's probe alone waits 20 s.
	podStarts = 2 * time.Minute
)

func patterns(expressions ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(expressions))
	for i, expression := range expressions {
		compiled[i] = regexp.MustCompile(expression)
	}
	return compiled
}

// These print an Example as each kind of logger does.

func klogLine(severity byte, file, message string) string {
	return fmt.Sprintf("%c0312 09:14:07.120455       1 %s:88] %s", severity, file, message)
}

func commandFailed(err string) string {
	return klogLine('E', "run.go", fmt.Sprintf(`"command failed" err=%q`, err))
}

func etcdLine(level, message string, pairs ...string) string {
	line := fmt.Sprintf(`{"level":%q,"ts":"2025-03-12T09:14:07.120455Z","caller":"etcdserver/server.go:88","msg":%q`, level, message)
	for pair := range slices.Chunk(pairs, 2) {
		line += fmt.Sprintf(",%q:%q", pair[0], pair[1])
	}
	return line + "}"
}

func logrusLine(level, message string) string {
	return fmt.Sprintf(`time="2025-03-12T09:14:07Z" level=%s msg=%q`, level, message)
}

func journalLine(writer, message string) string {
	return "Mar 12 09:14:07 cp-1 " + writer + ": " + message
}

func failedDial(address, err string) string {
	const format = `[core] [Channel #3 SubChannel #4]grpc: addrConn.createTransport failed to connect to {Addr: %q, }. Err: connection error: desc = %q`
	return klogLine('W', "logging.go", fmt.Sprintf(format, address, err))
}
