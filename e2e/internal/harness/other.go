//go:build !linux

package harness

import (
	"errors"
	"os/exec"
)

func (*disk) start(*exec.Cmd) error { return errors.New("a simulated disk needs Linux") }

func endWithTests(*exec.Cmd) {}
