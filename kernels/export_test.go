package kernels

// MultiplyGo is the loop that defines a tile's product, for the active tier's layout.
var MultiplyGo = multiplyGo

// Choose resolves a value of CROSSVIEW_SIMD.
var Choose = choose
