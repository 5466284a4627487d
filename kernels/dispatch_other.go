//go:build !amd64 || purego

package kernels

// Without assembly, every kernel is its Go loop.

func exp(dst, x []float32) { expGo(dst, x) }

func root(dst, x []float32) { rootGo(dst, x) }

func sigmoidBackward(dst, grad, a []float32) { sigmoidBackwardGo(dst, grad, a) }

func tanhBackward(dst, grad, h []float32) { tanhBackwardGo(dst, grad, h) }

func add(dst, x, y []float32) { addGo(dst, x, y) }

func sub(dst, x, y []float32) { subGo(dst, x, y) }

func mul(dst, x, y []float32) { mulGo(dst, x, y) }

func scale(dst []float32, alpha float32, x []float32) { scaleGo(dst, alpha, x) }

func axpy(dst []float32, alpha float32, x []float32) { axpyGo(dst, alpha, x) }

func sum(x []float32) float32 { return sumGo(x) }

func dot(x, y []float32) float32 { return dotGo(x, y) }

func squaredDistance(x, y []float32) float32 { return squaredDistanceGo(x, y) }

func l1Norm(x, l1 []float32) float32 { return l1NormGo(x, l1) }

func pseudoGradient(dst, x, grad, l1 []float32) { pseudoGradientGo(dst, x, grad, l1) }

func constrainDirection(dst, x, pseudo, l1 []float32) { constrainDirectionGo(dst, x, pseudo, l1) }

func orthantStep(dst, x, direction, l1 []float32, step float32) {
	orthantStepGo(dst, x, direction, l1, step)
}

func adamStep(dst, grad, mean, square, l1 []float32, step, meanRate, squareRate, epsilon float32) {
	adamStepGo(dst, grad, mean, square, l1, step, meanRate, squareRate, epsilon)
}

func sigmoid(dst, z Block, bias []float32) { sigmoidGo(dst, z, bias) }

func tanh(dst, z Block, bias []float32) { tanhGo(dst, z, bias) }

func tanhResidualBackward(dst, h, target Block, weight []float32) {
	tanhResidualBackwardGo(dst, h, target, weight)
}

func dotRows(dst []float32, x, y Block) { dotRowsGo(dst, x, y) }

func rowDistances(dst []float32, x, y Block) { rowDistancesGo(dst, x, y) }

func addRows(dst []float32, x Block) { addRowsGo(dst, x) }

func addSquares(dst []float32, x Block) { addSquaresGo(dst, x) }

func pairDistances(dst []float32, x, y Block, links Links) { pairDistancesGo(dst, x, y, links) }

func pairGradients(dst, x, y Block, links Links, weight []float32) {
	pairGradientsGo(dst, x, y, links, weight)
}

func addPairGradients(dst, x, y Block, links Links, weight []float32) {
	addPairGradientsGo(dst, x, y, links, weight)
}

func pack(dst Panels, x Block) { packGo(dst, x) }

func packQuantized(dst Panels, low, high Block, factor []float32) {
	packQuantizedGo(dst, low, high, factor)
}

func quantize(dst, low, high Block, factor []float32) { quantizeGo(dst, low, high, factor) }

func firstGapAbove(x, y []float32, bar float32) int { return firstGapAboveGo(x, y, bar) }
