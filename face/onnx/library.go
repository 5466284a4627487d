//go:build cgo

package onnx

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

const libraryVariable = "CROSSVIEW_ONNXRUNTIME"

const installHint = `Install it with
    micromamba create -y -p ~/.cache/crossview/onnxruntime -c conda-forge 'onnxruntime-cpp=1.24.2=*cpu'
or set ` + libraryVariable + ` to the shared library of version 1.24 or later`

// Available returns nil if ONNX Runtime can be used, and otherwise says why not.
func Available() error { return loadOnce() }

var loadOnce = sync.OnceValue(func() error {
	if ort.IsInitialized() { // the program uses the runtime itself
		return nil
	}
	ort.SetSharedLibraryPath(findLibrary())
	// Failures come back as errors, so the runtime's log would only repeat them.
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("cannot load ONNX Runtime (%w).\n%s", err, installHint)
	}
	return ort.DisableTelemetry()
})

// findLibrary returns the library's path, or its bare name for the system to find.
func findLibrary() string {
	name := "libonnxruntime.so"
	if runtime.GOOS == "darwin" {
		name = "libonnxruntime.dylib"
	}
	if chosen := os.Getenv(libraryVariable); chosen != "" {
		return firstFile(chosen, filepath.Join(chosen, "lib", name), filepath.Join(chosen, name))
	}
	var paths []string
	if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, filepath.Join(home, ".cache", "crossview", "onnxruntime", "lib", name))
	}
	for _, prefix := range []string{os.Getenv("CONDA_PREFIX"), "/usr/local", "/opt/homebrew"} {
		if prefix != "" {
			paths = append(paths, filepath.Join(prefix, "lib", name))
		}
	}
	return firstFile(name, paths...)
}

func firstFile(otherwise string, paths ...string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return otherwise
}
