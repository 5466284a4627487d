package kernels

// The sums in this file are carried in float32.

// DotRows sets dst[j] to the dot product of row j of x and row j of y.
// A row's result does not depend on its position.
func DotRows(dst []float32, x, y Block) {
	if sameLength(len(dst), x.Rows); sameShape(x, y) {
		dotRows(dst, x, y)
	}
}

func dotRowsGo(dst []float32, x, y Block) {
	for j := range dst {
		dst[j] = dotGo(x.row(j), y.row(j))
	}
}

// RowDistances sets dst[j] to the squared distance between row j of x and row j of y.
func RowDistances(dst []float32, x, y Block) {
	if sameLength(len(dst), x.Rows); sameShape(x, y) {
		rowDistances(dst, x, y)
	}
}

func rowDistancesGo(dst []float32, x, y Block) {
	for j := range dst {
		dst[j] = squaredDistanceGo(x.row(j), y.row(j))
	}
}

// AddRows sets dst[i] += x[i] for each row of x.
func AddRows(dst []float32, x Block) {
	if sameLength(len(dst), x.Cols); sameShape(x) {
		addRows(dst, x)
	}
}

func addRowsGo(dst []float32, x Block) {
	for j := range x.Rows {
		addGo(dst, dst, x.row(j))
	}
}

// AddSquares sets dst[i] += x[i] * x[i] for each row of x.
func AddSquares(dst []float32, x Block) {
	if sameLength(len(dst), x.Cols); sameShape(x) {
		addSquares(dst, x)
	}
}

func addSquaresGo(dst []float32, x Block) {
	for j := range x.Rows {
		for i, v := range x.row(j) {
			dst[i] += v * v
		}
	}
}
