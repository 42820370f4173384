package k8s

// etcdNotes say who etcd's members are, and what was done to them on purpose.
var etcdNotes = []Sign{
	{
		ID: "etcd-member", Program: Etcd, Role: Note,
		Prefix: texts{"added member", "recovered/added member", "added remote peer", "published local member to cluster"},
		Fields: patterns(
			`^published .*? local-member-id="(?P<peer>\w+)".*?\{Name:(?P<name>[\w.-]+)`,
			`(?:added|remote)-peer-id="(?P<peer>\w+)".*?https?://(?P<address>[^/"\], ]+)`,
			`^added member (?P<peer>[0-9a-f]+) \[https?://(?P<address>[^/\] ]+)`,
		),
		Needs:   "peer",
		Title:   "etcd has the member {peer|that it names}",
		Example: etcdLine("info", "added member", "local-member-id", "77e0c1d2f3a4b596", "added-peer-id", "5b1c9e02aa47d310", "added-peer-peer-urls", `["https://192.0.2.12:2380"]`),
	},
	{
		ID: "etcd-member-left", Program: Etcd, Role: Note,
		Prefix: texts{"removed member"}, Fields: patterns(`removed-remote-peer-id="(?P<peer>\w+)"`, `^removed member (?P<peer>[0-9a-f]+) `),
		Title:   "etcd's member {peer|that it names} was removed",
		Example: etcdLine("info", "removed member", "removed-remote-peer-id", "5b1c9e02aa47d310"),
	},
	{
		ID: SignPeerBack, Program: Etcd, Role: Note,
		Prefix: texts{"peer "}, Contains: texts{" became active"}, Fields: peerFields[:2],
		Title:   "etcd reaches its member {peer|that it names}",
		Example: etcdLine("info", "peer became active", "peer-id", "5b1c9e02aa47d310"),
	},
	{
		ID: SignDefragStarted, Program: Etcd, Role: Note,
		Prefix:  texts{"defragmenting", "starting to defragment the storage backend"},
		Title:   "etcd began to defragment its database",
		Example: etcdLine("info", "defragmenting", "path", "/var/lib/etcd/member/snap/db"),
	},
	{
		ID: SignDefragFinished, Program: Etcd, Role: Note,
		Prefix: texts{"finished defragmenting", "defragmented"}, Fields: patterns(`took="(?P<took>[^"]+)"`),
		Title:   "etcd finished defragmenting its database",
		Example: etcdLine("info", "finished defragmenting directory", "took", "4.2s"),
	},
	{
		ID: SignLeaderTransfer, Program: Etcd, Role: Note,
		Prefix:  texts{"leadership transfer starting", "received MsgTimeoutNow", "starts to transfer leadership"},
		Title:   "etcd's leader handed over on purpose",
		Example: etcdLine("info", "leadership transfer starting", "transferee-member-id", "5b1c9e02aa47d310"),
	},
}

const (
	listMembers    = "etcdctl member list -w table"
	memberStatus   = "etcdctl endpoint status --cluster -w table"
	restoreMembers = "Bring back enough members to make a majority. Only if they are gone for good, copy the data folder and restore a snapshot (k3s and RKE2: --cluster-reset)."
	freeSpace      = "Take a snapshot. Run etcdctl compact at the current revision, etcdctl defrag on one member at a time, and then etcdctl alarm disarm. " +
		"Find what filled it, or raise --quota-backend-bytes."
	replaceMember = "Keep a copy of its data folder. If the other members have a majority, remove this one and add it again with an empty folder. If not, restore a snapshot."
)

var peerFields = patterns(
	`(?:remote-peer|remote-member| peer)-id="(?P<peer>\w+)"`,
	`(?:peer|member|read|write|dial) (?P<peer>[0-9a-f]{12,16})\b`,
	`dial tcp (?P<address>[^\s"]+:\d+)`,
	`https?://(?P<address>[^/\s")]+)`,
)

// etcdSigns are about etcd's data and its members, in its own log or a client's.
var etcdSigns = []Sign{
	{
		// The fatal line that follows repeats the error.
		ID: "etcd-start-failed", Program: Etcd, Role: Symptom, Shows: StartFailed, Harm: Minor,
		Prefix:  texts{"bootstrap failed", "creating peer listener failed"},
		Title:   "etcd cannot start",
		Next:    "The end of the error says why.",
		Example: etcdLine("error", "bootstrap failed", "error", "cannot access data directory"),
	},
	{
		ID: "etcd-no-space", Program: Kubernetes | Etcd, Role: Proof, Shows: StoreSlow, Cause: EtcdNoSpace, Harm: Failing,
		Contains: texts{
			"database space exceeded", "etcdserver: no space", "alarm NOSPACE", "exceeded backend quota", "exceeded quota of ",
			"NOSPACE alarm", " alarm:NOSPACE",
		},
		Title:   "etcd has reached its space quota and refuses every write",
		Next:    freeSpace,
		Command: memberStatus,
		Example: klogLine('E', "status.go", requestError+`rpctypes.EtcdError{code:0x8, desc:"etcdserver: mvcc: database space exceeded"}`),
	},
	{
		ID: "etcd-no-space-alarm", Program: Etcd, Role: Proof, Shows: StoreSlow, Cause: EtcdNoSpace, Harm: Failing,
		Prefix: texts{"alarm raised", "serving /health false due to an alarm", "/health error"}, Fields: patterns(`(?P<_alarm>NOSPACE)`), Needs: "_alarm",
		Title:   "etcd has raised the alarm NOSPACE and refuses every write",
		Next:    freeSpace,
		Command: memberStatus,
		Example: etcdLine("warn", "alarm raised", "alarm", "NOSPACE", "from", "5b1c9e02aa47d310"),
	},
	{
		ID: "etcd-members-differ", Program: Kubernetes | Etcd, Role: Proof, Shows: StoreSlow, Cause: EtcdDamaged, Harm: Failing,
		Contains: texts{
			"etcdserver: corrupt cluster", "alarm CORRUPT", "alarm raised", "found data inconsistency with peers", "found different hash values",
			"Detected compaction hash mismatch", "checkInitialHashKV failed", "found hash mismatch",
		},
		Title:   "etcd's members hold different data",
		Next:    "Compare their hashes to find the odd one. " + replaceMember,
		Command: "etcdctl endpoint hashkv --cluster -w table",
		Example: etcdLine("warn", "alarm raised", "alarm", "CORRUPT", "from", "5b1c9e02aa47d310"),
	},
	{
		ID: "etcd-file-unreadable", Program: Etcd, Role: Proof, Shows: StoreDown, Cause: EtcdDamaged, Harm: Failing,
		Contains: texts{"crc mismatch", "cannot be repaired", "invalid database"},
		Title:    "a file of etcd's data is damaged",
		Next:     replaceMember,
		Example:  etcdLine("fatal", "failed to read WAL, cannot be repaired", "error", "walpb: crc mismatch"),
	},
	{
		ID: "etcd-data-damaged", Program: Kubernetes | Etcd, Role: Proof, Shows: StoreDown, Cause: EtcdDamaged, Harm: Failing, Fatal: true,
		Contains: texts{
			// bbolt, which holds the database
			"failed to get all reachable pages", "invalid freelist page", "invalid page type", "invalid page allocation", "already freed",
			"cannot free page 0 or 1", "Page expected to be", "above high water mark", "misplaced bucket header", "unexpected bucket header flag",
			"checksum error", "file size too small",
			// the keys in it
			"failed to unmarshal mvccpb", "cannot unmarshal event", "failed to restore mvcc store", "unexpected smaller revision",
			"range failed to find revision pair", "range cannot find rev",
			// the write-ahead log
			"wal: file not found", "wal: snapshot not found", "wal: max entry size limit exceeded", "wal: slice bounds out of range",
			"failed to repair WAL", "failed to read WAL", "read wal error", "cannot use none as id", "Was the raft log corrupted", "is out of range [",
			// snapshots
			"snapshot file doesn't exist", "failed to recover v3 backend", "recovering backend from snapshot error", "is less than snapshot index",
			"failed to recover from snapshot",
		},
		Title:   "etcd's data on disk is damaged",
		Next:    replaceMember,
		Example: "panic: freepages: failed to get all reachable pages (page 77: multiple references)",
	},
	{
		ID: "etcd-data-removed", Program: Etcd, Role: Proof, Shows: StoreDown, Cause: EtcdDamaged, Harm: Failing, Fatal: true,
		Prefix: texts{"failed to purge "}, Contains: texts{"no such file or directory"},
		Fields:  patterns(`open (?P<path>[^\s:"]+)`),
		Title:   "etcd's folder {path|of data} was removed while it ran",
		Next:    "Find what removed or unmounted it. " + replaceMember,
		Example: etcdLine("fatal", "failed to purge snap file", "error", "open /srv/etcd/member/snap: no such file or directory"),
	},
	{
		ID: "etcd-data-locked", Program: Etcd, Role: Symptom, Shows: StartFailed, Harm: Degraded,
		Prefix:  texts{"db file is flocked by another process", "another etcd process is using", "waiting for it to exit"},
		Title:   "etcd has waited 10 s to open its database",
		Next:    "If an older etcd still holds the folder, stop that one, and delete nothing. If not, the database is large or its disk is slow.",
		Command: "pgrep -a etcd",
		Example: etcdLine("info", "db file is flocked by another process, or taking too long", "took", "10.001s"),
	},
	{
		ID: "etcd-cluster-mismatch", Program: Kubernetes | Etcd, Role: Proof, Shows: PeerTrouble, Cause: EtcdMembership, Harm: Degraded,
		Contains: texts{"cluster ID mismatch"},
		Title:    "etcd's members belong to different clusters",
		Next: "One was started afresh with --initial-cluster-state=new, or restored alone. " +
			"Find which one holds the data that you want, and add the others to it as new members.",
		Command: memberStatus,
		Example: etcdLine("warn", "request cluster ID mismatch", "remote-peer-cluster-id", "77e0c1d2f3a4b596"),
	},
	{
		// Servers that join together get this until it is their turn.
		ID: SignTooManyLearners, Program: Kubernetes | Etcd, Role: Proof, Shows: PeerTrouble, Cause: EtcdMembership, Harm: Minor,
		Contains: texts{"too many learner members"},
		Title:    "etcd counts too many learners, and takes no new member",
		Next: "Promote or remove the learner. " +
			"A member that was promoted under 3.5.1 to 3.5.19 can come back as a learner in 3.6: upgrade to the latest 3.5 first.",
		Command: listMembers,
		Example: etcdLine("error", "Validation on configuration change failed", "error", "membership: too many learner members in cluster"),
	},
	{
		ID: "etcd-member-removed", Program: Etcd, Role: Proof, Shows: PeerTrouble, Cause: EtcdMembership, Harm: Minor,
		Prefix: texts{"server error", "the member has been permanently removed"}, Contains: texts{"permanently removed from the cluster"},
		Title:   "this member was removed from etcd's cluster, and has stopped",
		Next:    "If that was not meant, add it again with etcdctl member add, and start it with an empty data folder.",
		Command: listMembers,
		Example: etcdLine("warn", "server error", "error", "the member has been permanently removed from the cluster"),
	},
	{
		ID: "etcd-cannot-join", Program: Kubernetes | Etcd, Role: Proof, Shows: PeerTrouble, Cause: EtcdMembership, Harm: Failing, Fatal: true,
		Contains: texts{
			"has already been bootstrapped", "member count is unequal", "error validating peerURLs", "couldn't find local name",
			"cannot fetch cluster info from peer urls", "duplicate node name found", "etcd cluster join failed", "tombstone file has been detected",
			"ETCD join failed", "to match --initial-cluster=",
		},
		Title: "this member's settings or data do not agree with etcd's list of members",
		Next: "Compare that list with --name, --initial-cluster and --initial-advertise-peer-urls. " +
			"A member that has lost its data must be removed and added again, with --initial-cluster-state=existing.",
		Command: listMembers,
		Example: etcdLine("fatal", "discovery failed", "error", "member 5b1c9e02aa47d310 has already been bootstrapped"),
	},
	{
		ID: "waiting-to-join-etcd", Program: Kubernetes, Role: Symptom, Shows: PeerTrouble, Cause: EtcdMembership, Harm: Failing, Grace: podStarts,
		Prefix:  texts{"Waiting for other members to finish joining etcd cluster"},
		Title:   "etcd does not let this server join",
		Next:    "etcd takes a new member only while all the others are up and none is a learner. Start or remove the one that is not.",
		Command: listMembers,
		Example: logrusLine("info", "Waiting for other members to finish joining etcd cluster: etcdserver: unhealthy cluster"),
	},
	{
		ID: "etcd-address-changed", Program: Kubernetes, Role: Proof, Shows: StoreDown, Cause: EtcdMembership, Harm: Failing, Grace: aMoment,
		Prefix: waitingForStore, Contains: texts{"not a member of the etcd cluster"},
		Title:   "this server's name or address is not the one in etcd's list of members",
		Next:    "Give the machine its old address back. If it is the only server, --cluster-reset makes it a member at the new one.",
		Example: logrusLine("info", "Failed to test etcd connection: this server is a not a member of the etcd cluster. Found [cp-1-0a1b=https://192.0.2.11:2380], expect: cp-1-0a1b=https://192.0.2.77:2380"),
	},
	{
		ID: "etcd-version-mismatch", Program: Kubernetes | Etcd, Role: Proof, Cause: Configuration, Harm: Failing,
		Contains: texts{
			"invalid downgrade; server version is lower", "cluster cannot be downgraded", "of remote member is not compatible", "illegal v2store content",
			"server version incompatibility", "incompatible with current running cluster", "detected disallowed custom content in v2store",
			"detected disallowed v2 WAL",
		},
		Title:   "this version of etcd cannot use the data or join the cluster",
		Next:    "Go back to the version that ran before, and upgrade one minor version at a time by etcd's guide.",
		Example: etcdLine("panic", "invalid downgrade; server version is lower than determined cluster version", "current-server-version", "3.5.21"),
	},
	{
		// A peer that answers slowly looks ahead or behind by its delay, so a stall prints a few.
		ID: "etcd-clock-drift", Program: Etcd, Role: Proof, Cause: ClockSkew, Harm: Minor,
		Prefix:  texts{"prober found high clock drift", "the clock difference against peer "},
		Fields:  append(patterns(`(?:clock-drift="|too high \[)(?P<drift>[\w.]+)`), peerFields[:2]...),
		Title:   "the clock of etcd's member {peer|that it names} differs from this one's by {drift|over a second}",
		Next:    "Check time synchronisation on both machines. A member that is overloaded can look like this too.",
		Command: "timedatectl",
		Example: etcdLine("warn", "prober found high clock drift", "remote-peer-id", "5b1c9e02aa47d310", "clock-drift", "12.4s"),
	},
	{
		ID: SignCannotPublish, Program: Etcd, Role: Symptom, Shows: PeerTrouble, Cause: EtcdNoQuorum, Harm: Failing,
		Prefix: texts{"failed to publish local member", "publish error: "}, Unless: with(canceled, "server stopped"),
		Title:   "an etcd member that is starting finds no majority to join",
		Next:    restoreMembers,
		Example: etcdLine("warn", "failed to publish local member to cluster through raft", "error", "etcdserver: request timed out"),
	},
	{
		ID: SignNoLeader, Program: Kubernetes | Etcd, Role: Symptom, Shows: PeerTrouble, Cause: EtcdNoQuorum, Harm: Failing,
		Contains: texts{"etcdserver: no leader", "false; no leader", "error; no leader", "since quorum is not active", "RAFT NO LEADER"},
		Title:    "etcd has no leader",
		Next:     restoreMembers,
		Command:  memberStatus,
		Example:  klogLine('E', "watcher.go", "watch chan error: etcdserver: no leader"),
	},
	{
		ID: SignPeerDown, Program: Etcd, Role: Symptom, Shows: PeerTrouble, Cause: EtcdMembership, Harm: Degraded, Grace: memberRestarts,
		Prefix:  texts{"prober detected unhealthy status", "health check for peer ", "failed to reach the peer"},
		Fields:  peerFields,
		Title:   "etcd cannot reach its member {peer|that it names} at {address|another node}",
		Next:    "Start that member, or open its peer port to this one. If its machine is gone for good, remove it with etcdctl member remove.",
		Command: listMembers,
		Example: etcdLine("warn", "prober detected unhealthy status", "remote-peer-id", "5b1c9e02aa47d310", "error", "dial tcp 192.0.2.12:2380: connect: no route to host"),
	},
	{
		ID: "etcd-peer-lost", Program: Etcd, Role: Symptom, Shows: PeerTrouble, Harm: Minor, Grace: memberRestarts,
		Prefix: texts{
			"lost TCP streaming connection", "lost the TCP streaming connection", "peer became inactive", "failed to read ",
			"failed to write ", "failed to dial ",
		},
		Fields: peerFields[:2], Needs: "peer",
		Title:   "etcd lost its connection to the member {peer|that it names}",
		Next:    "Read that member's log from the same time.",
		Example: etcdLine("warn", "lost TCP streaming connection with remote peer", "remote-peer-id", "5b1c9e02aa47d310", "error", "EOF"),
	},
	{
		ID: "etcd-messages-dropped", Program: Etcd, Role: Symptom, Shows: PeerTrouble, Cause: EtcdNetwork, Harm: Minor, Grace: aMoment,
		Contains: texts{"sending buffer is full", "receiving buffer is full"}, Fields: peerFields[:2],
		Title:   "etcd drops messages because a member does not take them fast enough",
		Next:    "Check that member's disk and CPU, and the network to it.",
		Example: etcdLine("warn", "dropped internal Raft message since sending buffer is full (overloaded network)", "remote-peer-id", "5b1c9e02aa47d310"),
	},
	{
		ID: SignSlowReadIndex, Program: Etcd, Role: Symptom, Shows: StoreSlow, Cause: Storage, Harm: Minor,
		Prefix:  texts{"waiting for ReadIndex response took too long", "timed out waiting for read index response", "ignored out-of-date read index response"},
		Title:   "reads in etcd waited for the leader",
		Next:    "Check the disks of this member and of the leader, and the network between them.",
		Example: etcdLine("warn", "waiting for ReadIndex response took too long, retrying", "retry-timeout", "500ms"),
	},
	{
		// etcd revokes a lease that has expired by a write of its own.
		ID: "etcd-own-write-failed", Program: Etcd, Role: Symptom, Shows: StoreSlow, Cause: Storage, Harm: Degraded,
		Prefix: texts{"failed to revoke "}, Fields: patterns(`(?P<_late>etcdserver: (?:request timed out|too many requests))`), Needs: "_late",
		Title:   "etcd could not commit its own writes in time",
		Next:    "Look at etcd's other lines from that time: a slow disk, or no leader.",
		Example: etcdLine("warn", "failed to revoke lease", "lease-id", "1f0c9a7be3d24410", "error", "etcdserver: request timed out"),
	},
	{
		ID: "etcd-unhealthy", Program: Etcd, Role: Symptom, Shows: StoreSlow, Cause: Storage, Harm: Minor, Grace: aMoment,
		Prefix:  texts{"/health error", "serving /health false", "Health check error", "Health request error"},
		Title:   "etcd fails its own health check",
		Next:    "Look at etcd's other lines from that time: a slow disk, or no leader.",
		Example: etcdLine("warn", "serving /health false; Range fails", "error", "context deadline exceeded"),
	},
}
