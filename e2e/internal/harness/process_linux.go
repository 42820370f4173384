package harness

import (
	"os/exec"
	"syscall"
)

// endWithTests has the kernel kill cmd if the tests die before their cleanups have
// run, as they do at a timeout. Strictly, it watches the thread that starts cmd.
func endWithTests(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
