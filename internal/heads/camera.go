package heads

import (
	"math"
	"math/rand/v2"
)

const (
	background = 0.04
	noise      = 0.02
	// samples is how many points across a pixel are averaged.
	samples = 2
)

// shot is what varies from one image of a head to the next.
type shot struct {
	sin, cos               float64 // of the yaw
	shiftX, shiftY, zoom   float64
	lightX, lightY, lightZ float64 // in the head's own axes
	ambient                float64
}

func newShot(yaw float64, random *rand.Rand) shot {
	yaw = about(random, yaw, 3) * math.Pi / 180
	s := shot{
		shiftX: about(random, 0, 0.03), shiftY: about(random, 0, 0.03), zoom: about(random, 1, 0.02),
		ambient: about(random, 0.4, 0.1),
	}
	s.sin, s.cos = math.Sincos(yaw)
	bearing, elevation, strength := about(random, 0, 0.6)-yaw, about(random, 0.3, 0.25), about(random, 0.6, 0.1)
	s.lightX = strength * math.Cos(elevation) * math.Sin(bearing)
	s.lightY = -strength * math.Sin(elevation)
	s.lightZ = strength * math.Cos(elevation) * math.Cos(bearing)
	return s
}

// photograph returns a noisy image of the surface turned by about yaw degrees.
// A turn keeps each ring at its height, so a row of pixels sees only two rings.
func (s *surface) photograph(size int, yaw float64, random *rand.Rand) []uint8 {
	shot := newShot(yaw, random)
	width := size * samples
	// One more line above the crown and below the chin shows the background.
	lines, depth := make([]float64, (rings+2)*width), make([]float64, width)
	for i := range rings {
		shot.scan(lines[(i+1)*width:][:width], depth, &s.rings[i])
	}
	pixels := make([]uint8, size*size)
	for row := range size {
		y := (2*(float64(row)+0.5)/float64(size) - 1 - shot.shiftY) / (shot.zoom * s.height)
		line := min(max((y+1)*rings/2+0.5, 0), rings+1)
		upper := min(int(line), rings)
		above, below, share := lines[upper*width:], lines[(upper+1)*width:], line-float64(upper)
		for col := range size {
			level := about(random, background, noise)
			for x := col * samples; x < (col+1)*samples; x++ {
				level += (above[x] + (below[x]-above[x])*share) / samples
			}
			pixels[row*size+col] = uint8(min(max(int(level*255), 0), 255))
		}
	}
	return pixels
}

// scan draws one ring into a line, keeping at each place the nearest point.
func (s *shot) scan(line, depth []float64, ring *[ringPoints]point) {
	for x := range depth {
		depth[x] = math.Inf(-1)
	}
	half := float64(len(line)) / 2
	place := func(p *point) float64 { return ((p.x*s.cos+p.z*s.sin)*s.zoom+s.shiftX+1)*half - 0.5 }
	a := &ring[ringPoints-1]
	from := place(a)
	for j := range ring {
		b := &ring[j]
		to := place(b)
		// Pieces that face away run from right to left, and so cover no place.
		for x := max(0, int(math.Ceil(from))); float64(x) < to && x < len(line); x++ {
			if z := a.z*s.cos - a.x*s.sin; z > depth[x] {
				start := s.shade(a)
				depth[x], line[x] = z, start+(s.shade(b)-start)*(float64(x)-from)/(to-from)
			}
		}
		a, from = b, to
	}
}

func (s *shot) shade(p *point) float64 {
	facing := p.normalX*s.lightX + p.normalY*s.lightY + p.normalZ*s.lightZ
	return p.albedo * (s.ambient + (facing+math.Abs(facing))/2)
}
