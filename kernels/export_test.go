package kernels

// MultiplyGo is the loop that defines a tile's product, for the active tier's layout.
var MultiplyGo = multiplyGo

// Choose resolves a value of CROSSVIEW_SIMD.
var Choose = choose

// HasOneMultiplier lets a test run both int16 tiles on any CPU with AVX2.
var HasOneMultiplier = &hasOneMultiplier
