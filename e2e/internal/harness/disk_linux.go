package harness

import (
	"fmt"
	"os/exec"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// start starts cmd so that the kernel hands each of its fdatasync calls to the
// test, which answers it. That takes no privilege: see seccomp_unotify(2).
func (d *disk) start(cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		// The filter stays on this thread, and the child inherits it. So the thread
		// must do nothing else, and it must not end either: see endWithTests.
		runtime.LockOSThread()
		defer func() { select {} }()
		listener, err := interceptSyncs()
		if err != nil {
			started <- fmt.Errorf("a simulated disk needs seccomp's user notifications, of Linux 5.0 or later: %w", err)
			return
		}
		go d.serve(listener)
		started <- cmd.Start()
	}()
	return <-started
}

// interceptSyncs returns a file from which the fdatasync calls of this thread,
// and of its children, can be read.
func interceptSyncs() (listener int, err error) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the number of the call
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_FDATASYNC, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// These are the kernel's seccomp_notif and seccomp_notif_resp. An answer that is
// zero but for its ID makes the call succeed.
type (
	syncCall struct {
		id uint64
		_  [72]byte
	}
	syncAnswer struct {
		id uint64
		_  [16]byte
	}
)

// serve answers the calls that come from listener, for as long as the tests run.
func (d *disk) serve(listener int) {
	for {
		var call syncCall
		if !ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)) {
			continue // A signal ended the call.
		}
		time.AfterFunc(d.delay.get(), func() {
			ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&syncAnswer{id: call.id}))
		})
	}
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) (ok bool) {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
	return errno == 0
}
