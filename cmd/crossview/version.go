package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
)

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, the kernel tier, the BLAS and the thread count",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			build := buildInfo()
			v := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
				Kernels  string `json:"kernels"`
				BLAS     string `json:"blas"`
				Threads  int    `json:"threads"`
				Cgo      bool   `json:"cgo"`
			}{
				build.Main.Version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH,
				kernels.Active().String(), blas.Backend(), blas.Threads(),
				slices.Contains(build.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "1"}),
			}
			return a.result(v, func() {
				a.printf("crossview %s, built with %s for %s", v.Version, v.Go, v.Platform)
				a.printf("kernels %s, BLAS %s, %s", v.Kernels, v.BLAS, count(v.Threads, "thread"))
				if !v.Cgo {
					a.printf("This build has no cgo, and so neither OpenBLAS nor ONNX Runtime.")
				}
			})
		},
	}
}

func buildInfo() *debug.BuildInfo {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		build = new(debug.BuildInfo)
	}
	build.Main.Version = cmp.Or(build.Main.Version, "(devel)")
	return build
}
