package heads

import (
	"math"
	"math/rand/v2"
)

// head is one identity. Its surface is a stack of rings: y runs from -1 at the
// crown to 1 at the chin, and the angle around a ring is 0 at the nose.
type head struct {
	width, height, depth, jaw, chin, cheeks       float64
	noseLength, noseWidth, noseHeight             float64
	eyeAngle, eyeY, eyeSize, eyeSocket, iris      float64
	browRise, browSlope, browThickness, browShade float64
	mouthY, mouthWidth, lipThickness, lipShade    float64
	hairline, hairPeak, sideburns, hair           float64
	skin, beard, ears                             float64
}

func newHead(random *rand.Rand) head {
	r := func(middle, spread float64) float64 { return about(random, middle, spread) }
	return head{
		width: r(0.66, 0.08), height: r(0.88, 0.06), depth: r(0.72, 0.06),
		jaw: r(0.17, 0.17), chin: r(0.12, 0.08), cheeks: r(0.04, 0.04),
		noseLength: r(0.25, 0.07), noseWidth: r(0.26, 0.07), noseHeight: r(0.22, 0.08),
		eyeAngle: r(0.45, 0.08), eyeY: r(-0.08, 0.07), eyeSize: r(0.21, 0.05), eyeSocket: r(0.06, 0.03), iris: r(0.15, 0.12),
		browRise: r(0.19, 0.04), browSlope: r(0, 0.2), browThickness: r(0.065, 0.025), browShade: r(0.65, 0.3),
		mouthY: r(0.55, 0.06), mouthWidth: r(0.45, 0.13), lipThickness: r(0.08, 0.03), lipShade: r(0.5, 0.2),
		hairline: r(-0.6, 0.14), hairPeak: r(0, 0.2), sideburns: r(0.05, 0.3), hair: r(0.25, 0.18),
		skin: r(0.68, 0.2), beard: max(0, r(-0.1, 0.7)), ears: r(0.1, 0.05),
	}
}

// bump is 1 at the origin and falls smoothly to 0 on the unit circle.
func bump(x, y float64) float64 {
	inside := max(0, 1-x*x-y*y)
	return inside * inside
}

// ramp rises from 0 to 1 about x = 0, over about a pixel.
func ramp(x float64) float64 { return min(max(0.5+x/0.1, 0), 1) }

// relief returns how far the features stand out from the skull.
func (h head) relief(angle, y float64) float64 {
	tip, noseExtent := h.eyeY+0.12+h.noseHeight, 0.14
	if y < tip {
		noseExtent = h.noseHeight + 0.3
	}
	return h.noseLength*bump(angle/h.noseWidth, (y-tip)/noseExtent) +
		h.chin*bump(angle/0.9, (y-0.8)/0.4) +
		h.cheeks*bump((angle-0.75)/0.5, (y-0.22)/0.35) +
		h.ears*bump((angle-1.62)/0.18, (y-0.05)/0.25) +
		0.04*bump(angle/h.mouthWidth, (y-h.mouthY)/0.15) -
		h.eyeSocket*bump((angle-h.eyeAngle)/0.4, (y-h.eyeY)/0.2)
}

// albedo returns the share of light that the surface reflects.
func (h head) albedo(angle, y float64) float64 {
	level := h.skin
	paint := func(colour, cover float64) { level += (colour - level) * min(1, cover) }
	fromEye := angle - h.eyeAngle
	paint(h.hair, h.beard*ramp(y-h.mouthY+0.15+0.2*angle))
	paint(0.95, 2*bump(fromEye/(1.3*h.eyeSize), (y-h.eyeY)/(0.45*h.eyeSize)))
	paint(h.iris, 3*bump(fromEye/(0.7*h.eyeSize), (y-h.eyeY)/(0.5*h.eyeSize)))
	paint(0.6*h.hair, 2*h.browShade*bump(fromEye/0.36, (y-h.eyeY+h.browRise-h.browSlope*fromEye)/h.browThickness))
	paint(h.lipShade*h.skin, 2*bump(angle/h.mouthWidth, (y-h.mouthY)/h.lipThickness))
	forehead := h.hairline + h.hairPeak*(0.5-angle)
	edge := forehead + (h.sideburns-forehead)*ramp((angle-1.25)/5) + 0.4*ramp((angle-1.95)/3)
	paint(h.hair, ramp(edge-y))
	return level
}

// The surface is sampled on this many rings, with this many points on each.
const rings, ringPoints = 48, 64

// point is a piece of surface. Z points to the camera when the head faces it.
type point struct{ x, z, normalX, normalY, normalZ, albedo float64 }

type surface struct {
	height float64
	rings  [rings][ringPoints]point
}

func (h head) surface() *surface {
	s := &surface{height: h.height}
	for j := range ringPoints {
		angle := 2 * math.Pi * (float64(j)/ringPoints - 0.5)
		sin, cos := math.Sincos(angle)
		for i := range rings {
			y := 2*(float64(i)+0.5)/rings - 1
			radius := math.Sqrt(1 - y*y*(0.6+0.4*math.Abs(y)))
			out, taper := h.relief(math.Abs(angle), y), 1-h.jaw*max(0, y)
			s.rings[i][j] = point{
				x: (h.width*radius*taper + out) * sin, z: (h.depth*radius + out) * cos,
				albedo: h.albedo(math.Abs(angle), y),
			}
		}
	}
	s.setNormals()
	return s
}

// setNormals crosses the surface's slopes around and down.
func (s *surface) setNormals() {
	for i := range rings {
		up, down := max(i-1, 0), min(i+1, rings-1)
		dy := float64(down-up) * 2 * s.height / rings
		for j := range ringPoints {
			before, next := &s.rings[i][(j+ringPoints-1)%ringPoints], &s.rings[i][(j+1)%ringPoints]
			aroundX, aroundZ := next.x-before.x, next.z-before.z
			downX, downZ := s.rings[down][j].x-s.rings[up][j].x, s.rings[down][j].z-s.rings[up][j].z
			x, y, z := -aroundZ*dy, aroundZ*downX-aroundX*downZ, aroundX*dy
			p, scale := &s.rings[i][j], 1/math.Sqrt(x*x+y*y+z*z)
			p.normalX, p.normalY, p.normalZ = x*scale, y*scale, z*scale
		}
	}
}
