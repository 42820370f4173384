package k8s

const sqlStore = Kubernetes | Kine

// sqlSigns are about the stores that stand in for etcd: SQLite or another
// database behind kine, and MicroK8s's dqlite.
var sqlSigns = []Sign{
	{
		ID: "sql-damaged", Program: sqlStore, Role: Proof, Shows: StoreDown, Cause: Storage, Harm: Failing,
		Contains: texts{"database disk image is malformed", "file is not a database", "load closed segment", "raft_start(): io:"},
		Title:    "the SQLite or dqlite database is damaged",
		Next:     "Stop the server and copy its database folder. Then restore that folder from a backup, or let a dqlite node join again.",
		Example:  logrusLine("fatal", "starting kubernetes: preparing server: creating storage endpoint: database disk image is malformed"),
	},
	{
		ID: "sql-locked", Program: sqlStore, Role: Proof, Shows: StoreSlow, Cause: Storage, Harm: Degraded,
		Contains: texts{"database is locked", "database table is locked"},
		Title:    "the SQLite database is locked, so writes wait and fail",
		Next:     "Find what else has the database open, such as a backup. Then check how fast its disk is, and how large it has grown.",
		Command:  findSQLiteUsers,
		Example:  klogLine('E', "status.go", requestError+`sqlite3.Error{Code:5, ExtendedCode:5, err:"database is locked"}`),
	},
	{
		ID: "dqlite-no-leader", Program: sqlStore, Role: Proof, Shows: StoreDown, Cause: Storage, Harm: Failing, Grace: storeStarts,
		Contains: texts{"no available dqlite leader"},
		Title:    "dqlite has no leader",
		Next:     "Bring back a majority of the nodes in cluster.yaml, at the addresses that it lists.",
		Command:  "cat /var/snap/microk8s/current/var/kubernetes/backend/cluster.yaml",
		Example:  logrusLine("error", "error in txn: failed to create dqlite connection: no available dqlite leader server found"),
	},
	{
		ID: "sql-closed", Program: sqlStore, Role: Symptom, Shows: StoreDown, Cause: Storage, Harm: Failing, Grace: storeStarts,
		Contains: texts{"sql: database is closed"},
		Title:    "the SQL store (dqlite or kine) has closed its database while the apiserver still runs",
		Next:     "That is how it stops. If no stop was asked for, read the store's own log and restart it.",
		Example:  klogLine('E', "controller.go", `"Failed to update lease" err="rpc error: code = Unknown desc = sql: database is closed"`),
	},
	{
		ID: "sql-server-failed", Program: sqlStore, Role: Proof, Shows: StoreDown, Cause: Storage, Harm: Failing, Grace: storeStarts,
		Contains: texts{
			"Failed to ping database connection", "driver: bad connection", "Too many connections", "too many clients already",
			"remaining connection slots are reserved",
			"password authentication failed", "Access denied for user", "in a read-only transaction", "with the --read-only option", "creating storage endpoint",
		},
		Title:   "the SQL database behind kine cannot be used",
		Next:    "Check the server and the account in --datastore-endpoint, and the server's limit of connections.",
		Example: logrusLine("error", "Failed to ping database connection: dial tcp 192.0.2.50:5432: connect: connection refused"),
	},
	{
		ID: "sql-socket-unreachable", Program: Kubernetes, Role: Symptom, Shows: StoreDown, Cause: Storage, Harm: Failing, Grace: aMoment,
		Contains: texts{"dial unix "}, Also: texts{"kine.sock", "k8s-dqlite.sock"}, Unless: hungUp,
		Title:   "the SQL store (dqlite or kine) does not answer at its socket",
		Next:    "Read the store's own log: on MicroK8s, that of snap.microk8s.daemon-k8s-dqlite.",
		Example: failedDial("kine.sock", "transport: Error while dialing: dial unix kine.sock: connect: connection refused"),
	},
	{
		ID: "sql-routine", Program: Kine, Role: Routine,
		Contains: texts{
			"Failed to send cancel response", "Failed to send early cancel", "required revision has been compacted", "UNIQUE constraint failed",
			"duplicate key value violates", "key exists", "Duplicate entry", "TTL event not found",
		},
		Title:   "a watch ended, or two writers raced and one tries again",
		Example: logrusLine("error", "WATCH Failed to send cancel response for watchID 12: rpc error: code = Canceled desc = context canceled"),
	},
	{
		ID: "sql-query-failed", Program: Kine, Role: Symptom, Shows: StoreSlow, Cause: Storage, Harm: Degraded, Grace: storeStarts,
		Prefix: texts{
			"error in txn", "error while range on", "error in put", "error in compact", "Compact failed", "Transaction commit failed",
			"Failed to list latest changes", "fail to list latest changes", "failed to list /registry", "failed to get /registry",
		},
		Title:   "queries of the SQL store (kine or dqlite) fail, or take longer than their callers wait",
		Next:    "Find what else has the database open. Then check how fast its disk is, and how large it has grown.",
		Example: logrusLine("error", "error while range on /registry/pods/ /registry/pods0: context deadline exceeded"),
	},
}
