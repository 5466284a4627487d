//go:build !cgo

package onnx

import (
	"strings"
	"testing"
)

const builtWithCgo = false

func TestABuildWithoutCgoSaysSo(t *testing.T) {
	if _, err := Load([]byte{0}); err == nil || !strings.Contains(err.Error(), "without cgo") {
		t.Errorf("got %v", err)
	}
}
