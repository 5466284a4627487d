//go:build !amd64 || purego

package kernels

// Without assembly, every kernel is its Go loop.

func sigmoid(dst, z, bias []float32) { sigmoidGo(dst, z, bias) }

func tanh(dst, z, bias []float32) { tanhGo(dst, z, bias) }

func exp(dst, x []float32) { expGo(dst, x) }

func sigmoidBackward(dst, grad, a []float32) { sigmoidBackwardGo(dst, grad, a) }

func tanhBackward(dst, grad, h []float32) { tanhBackwardGo(dst, grad, h) }

func add(dst, x, y []float32) { addGo(dst, x, y) }

func sub(dst, x, y []float32) { subGo(dst, x, y) }

func mul(dst, x, y []float32) { mulGo(dst, x, y) }

func scale(dst []float32, alpha float32, x []float32) { scaleGo(dst, alpha, x) }

func axpy(dst []float32, alpha float32, x []float32) { axpyGo(dst, alpha, x) }

func addSquares(dst, x []float32) { addSquaresGo(dst, x) }

func sum(x []float32) float32 { return sumGo(x) }

func dot(x, y []float32) float32 { return dotGo(x, y) }

func squaredDistance(x, y []float32) float32 { return squaredDistanceGo(x, y) }

func dotRows(dst, rows []float32, stride int, x []float32) { dotRowsGo(dst, rows, stride, x) }

func pairDistances(dst, x, rows []float32, stride int, index []int32) {
	pairDistancesGo(dst, x, rows, stride, index)
}

func addPairGradients(dst, x, rows []float32, stride int, index []int32, weight []float32) {
	addPairGradientsGo(dst, x, rows, stride, index, weight)
}

func l1Norm(x, l1 []float32) float32 { return l1NormGo(x, l1) }

func pseudoGradient(dst, x, grad, l1 []float32) { pseudoGradientGo(dst, x, grad, l1) }

func constrainDirection(dst, x, pseudo, l1 []float32) { constrainDirectionGo(dst, x, pseudo, l1) }

func orthantStep(dst, x, direction, l1 []float32, step float32) {
	orthantStepGo(dst, x, direction, l1, step)
}

func adamStep(dst, grad, mean, square, l1 []float32, step, meanRate, squareRate, epsilon float32) {
	adamStepGo(dst, grad, mean, square, l1, step, meanRate, squareRate, epsilon)
}

func packRow(dst []float32, panelStride int, x []float32) { packRowGo(dst, panelStride, x) }

func quantize(dst, low, high []float32, factor float32) { quantizeGo(dst, low, high, factor) }

func quantizeEach(dst, low, high, factor []float32) { quantizeEachGo(dst, low, high, factor) }
