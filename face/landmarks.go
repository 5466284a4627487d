package face

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
)

// Points are complex numbers, x + iy, so that a rotation with scaling is a
// product. The centre of the top left pixel is 0.

// The key points, in order. Left and right are the image's.
const (
	leftEye = iota
	rightEye
	noseTip
	leftMouthCorner
	rightMouthCorner
	keyPointCount
)

// keyPointSources says, for each known number of landmarks, which of them
// average to each key point. The 68 follow the iBUG 300-W order.
var keyPointSources = map[int][][]int{
	3:  {{0}, {1}, {2}},
	5:  {{0}, {1}, {2}, {3}, {4}},
	68: {{36, 37, 38, 39, 40, 41}, {42, 43, 44, 45, 46, 47}, {30}, {48}, {54}},
}

// keyPointPartners says which key point each becomes in a mirror.
var keyPointPartners = []int{rightEye, leftEye, noseTip, rightMouthCorner, leftMouthCorner}

func toPoints(coordinates []float32) []complex128 {
	points := make([]complex128, len(coordinates)/2)
	for i := range points {
		points[i] = complex(float64(coordinates[2*i]), float64(coordinates[2*i+1]))
	}
	return points
}

func centroid(points []complex128) complex128 {
	var sum complex128
	for _, p := range points {
		sum += p
	}
	return sum / complex(float64(len(points)), 0)
}

// keyPoints returns none if the landmarks follow no known order.
func keyPoints(landmarks []complex128) []complex128 {
	sources := keyPointSources[len(landmarks)]
	points := make([]complex128, len(sources))
	for i, group := range sources {
		for _, source := range group {
			points[i] += landmarks[source] / complex(float64(len(group)), 0)
		}
	}
	return points
}

// noseDepth is how far the nose tip stands in front of the eyes in a typical
// face, as a share of the distance between them.
const noseDepth = 0.5

// Yaw estimates in degrees how far a head is turned, from x and y of 3, 5 or 68
// landmarks. It is positive when the nose points to the image's right, does not
// change when the head tilts sideways, and is NaN for other landmarks.
func Yaw(landmarks []float32) float64 { return yaw(keyPoints(toPoints(landmarks))) }

// A turn by a moves the nose by depth*sin(a), and narrows the eyes by cos(a).
func yaw(key []complex128) float64 {
	if len(key) <= noseTip || key[leftEye] == key[rightEye] {
		return math.NaN()
	}
	offset := real((key[noseTip] - centroid(key[:noseTip])) / (key[rightEye] - key[leftEye]))
	return math.Atan(offset/noseDepth) * 180 / math.Pi
}

// YawBins returns the centres of n bins of 20 degrees, spread evenly about 0.
func YawBins(n int) []int {
	const step = 20
	var centres []int
	for i := range n {
		centres = append(centres, step*i-step*(n-1)/2)
	}
	return centres
}

func nearestBin(centres []int, yaw float64) int {
	best := 0
	for i, centre := range centres {
		if math.Abs(yaw-float64(centre)) < math.Abs(yaw-float64(centres[best])) {
			best = i
		}
	}
	return best
}

func yawView(centre int) string {
	if centre == 0 {
		return "0"
	}
	return fmt.Sprintf("%+d", centre)
}

// landmarkPartners finds which landmark each becomes in a mirror, by reflecting
// the mean shape about its upright axis and pairing the closest points first.
func landmarkPartners(landmarks [][]float32) []int {
	count := len(landmarks[0]) / 2
	if count <= keyPointCount && keyPointSources[count] != nil {
		return slices.Clone(keyPointPartners[:count])
	}
	mean := make([]complex128, count)
	for _, row := range landmarks {
		points := toPoints(row)
		centre := centroid(points)
		for i, p := range points {
			mean[i] += p - centre
		}
	}
	partners := slices.Repeat([]int{-1}, count)
	for first := 0; first >= 0; first = slices.Index(partners, -1) {
		a, b, closest := first, first, math.Inf(1)
		for i := first; i < count; i++ {
			for j := i; j < count && partners[i] < 0; j++ {
				if gap := cmplx.Abs(mean[i] + cmplx.Conj(mean[j])); partners[j] < 0 && gap < closest {
					a, b, closest = i, j, gap
				}
			}
		}
		// A lopsided shape has no true partners, and wrong ones would mix up features.
		if spread := cmplx.Abs(slices.MaxFunc(mean, byModulus)); closest > spread/4 {
			return nil
		}
		partners[a], partners[b] = b, a
	}
	return partners
}

func byModulus(a, b complex128) int { return int(math.Copysign(1, cmplx.Abs(a)-cmplx.Abs(b))) }

// pairsUp reports whether partners swaps count landmarks in pairs.
func pairsUp(partners []int, count int) bool {
	for i, partner := range partners {
		if partner < 0 || partner >= len(partners) || partners[partner] != i {
			return false
		}
	}
	return len(partners) == count
}
