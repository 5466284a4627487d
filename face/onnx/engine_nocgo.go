//go:build !cgo

package onnx

import "errors"

var errNoCgo = errors.New("this program was built without cgo, which ONNX Runtime needs: " +
	"build it again with a C compiler and CGO_ENABLED=1")

// Available returns nil if ONNX Runtime can be used, and otherwise says why not.
func Available() error { return errNoCgo }

// Load loads the content of an ONNX file.
func Load([]byte) (*Session, error) { return nil, errNoCgo }

type engine struct{}

func (engine) run(Tensor, []string) (map[string]Tensor, error) { return nil, errNoCgo }
func (engine) close() error                                    { return nil }
