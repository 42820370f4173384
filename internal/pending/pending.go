// Package pending keeps in go.mod the libraries that are about to be used.
package pending

import (
	_ "github.com/DataDog/sketches-go/ddsketch" // latency percentiles
	_ "github.com/charmbracelet/x/ansi"         // colour stripping
	_ "github.com/dustin/go-humanize"           // numbers
	_ "github.com/moby/sys/atomicwriter"        // atomic writes
	_ "github.com/schollz/progressbar/v3"       // the progress bar
	_ "k8s.io/client-go/rest"                   // reading a cluster
	_ "k8s.io/client-go/tools/clientcmd"        // kubeconfigs
)
