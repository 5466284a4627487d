//go:build !amd64 || purego

package kernels

func rowDistances(dst, x, y []float32, width int) { rowDistancesGo(dst, x, y, width) }

func tanhResidualBackward(dst, h, target, weight []float32, width int) {
	tanhResidualBackwardGo(dst, h, target, weight, width)
}
