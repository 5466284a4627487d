package kernels

// In this file, row j of rows is rows[j*stride:][:len(x)].

// DotRows sets dst[j] to the dot product of x and row j, summed in float32.
// A row's result does not depend on its position.
func DotRows(dst, rows []float32, stride int, x []float32) {
	if len(dst) > 0 {
		checkRow(rows, stride, len(dst)-1, len(x))
		dotRows(dst, rows, stride, x)
	}
}

func dotRowsGo(dst, rows []float32, stride int, x []float32) {
	for j := range dst {
		dst[j] = dotGo(x, rows[j*stride:])
	}
}

// PairDistances sets dst[j] to the squared distance from x to row index[j].
func PairDistances(dst, x, rows []float32, stride int, index []int32) {
	sameLength(len(dst), len(index))
	if len(index) > 0 {
		checkRow(rows, stride, highest(index), len(x))
		pairDistances(dst, x, rows, stride, index)
	}
}

func pairDistancesGo(dst, x, rows []float32, stride int, index []int32) {
	for j, row := range index {
		dst[j] = squaredDistanceGo(x, rows[int(row)*stride:])
	}
}

// AddPairGradients adds weight[j] * (x - row index[j]) to dst for every j:
// the gradient in x of half the weighted sum of squared distances.
func AddPairGradients(dst, x, rows []float32, stride int, index []int32, weight []float32) {
	sameLength(len(dst), len(x))
	sameLength(len(index), len(weight))
	if len(index) > 0 {
		checkRow(rows, stride, highest(index), len(x))
		addPairGradients(dst, x, rows, stride, index, weight)
	}
}

func addPairGradientsGo(dst, x, rows []float32, stride int, index []int32, weight []float32) {
	for j, row := range index {
		other := rows[int(row)*stride:]
		for i, v := range x {
			dst[i] += weight[j] * (v - other[i])
		}
	}
}

// highest counts a negative index as a huge one.
func highest(index []int32) int {
	var top uint32
	for _, row := range index {
		top = max(top, uint32(row))
	}
	return int(top)
}

func checkRow(rows []float32, stride, row, width int) {
	if stride < 0 || row*stride+width > len(rows) {
		panic("kernels: row out of range")
	}
}
