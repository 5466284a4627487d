// Package asm holds crossview's hand-written amd64 assembly and its
// declarations. It is empty on other architectures and with -tags purego.
//
// Nothing here checks a length or the CPU: use package kernels, which does
// both, and has the plain Go loop that defines each function.
//
// A kernel's arithmetic is written once, as a macro in a header, against the
// vocabulary that avx2.h and avx512.h both define. The .s files only load the
// arguments and name the macro.
package asm
