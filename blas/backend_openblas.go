//go:build openblas && cgo

package blas

/*
#cgo linux LDFLAGS: -llapacke -lopenblas
#cgo darwin LDFLAGS: -L/opt/homebrew/opt/openblas/lib -L/usr/local/opt/openblas/lib -lopenblas

void openblas_set_num_threads(int);
char *openblas_get_config(void);

// OpenBLAS calls this itself before a fork, and starts its threads anew if it
// needs them. A build without threads lacks it.
int blas_thread_shutdown_(void) __attribute__((weak));

static void use_one_thread(void) {
	openblas_set_num_threads(1);
#ifdef __linux__
	if (blas_thread_shutdown_) blas_thread_shutdown_();
#endif
}
*/
import "C"

import (
	gonumblas "gonum.org/v1/gonum/blas"
	"gonum.org/v1/netlib/blas/netlib"
)

const hasOpenBLAS = true

// OpenBLAS's own threads take a global lock, and change a result's bits with
// their number, so it runs on one and work is split in Go. Those that it
// started on loading are ended, or each would spin on a core for a tenth of a second.
func init() { C.use_one_thread() }

// Backend names the library behind the general products and the eigensolvers.
func Backend() string { return C.GoString(C.openblas_get_config()) }

// calls bounds the calls in flight. Each takes a buffer from a pool that may
// have as few as 50, and OpenBLAS ends the process when it runs out.
var calls = make(chan struct{}, 48)

func sgemm(transA, transB gonumblas.Transpose, depth int, a, b Matrix, beta float32, c Matrix) {
	calls <- struct{}{}
	defer func() { <-calls }()
	netlib.Implementation{}.Sgemm(transA, transB, c.Rows, c.Cols, depth,
		1, a.Data, a.Stride, b.Data, b.Stride, beta, c.Data, c.Stride)
}
