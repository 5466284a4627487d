//go:build cgo

package main

/*
#include <malloc.h>
#include <sys/resource.h>

// glibc reserves 64 MB of address space for each thread's heap. Under a limit such
// as a scheduler's "ulimit -v", that leaves Go unable to start its threads, so they
// share one heap. This must run before the first of them does.
__attribute__((constructor)) static void share_one_heap(void) {
#ifdef M_ARENA_MAX
	struct rlimit limit;
	if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
		mallopt(M_ARENA_MAX, 1);
	}
#endif
}
*/
import "C"
