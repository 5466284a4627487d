package face

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/crossview-ml/crossview/kernels"
)

// ErrNoFace is the cause of an error about an image in which the detector finds no face.
var ErrNoFace = errors.New("no face found")

// Extractor turns images into rows. Many goroutines may use one at once.
type Extractor struct {
	settings Settings
	blocks   []block
	detector Detector
	networks []loadedCNN
}

// block computes one descriptor, at any scale.
type block struct {
	length   int
	describe func(dst []float32, c *crops) error
}

type loadedCNN struct {
	Network
	settings *CNN
}

// crops is what descriptors see of an image.
type crops struct {
	grey      *image.Gray   // at the working size
	landmarks []complex128  // in grey
	inputs    []*image.RGBA // one for each network
	yaw       float64
	faces     int
}

// Open returns the extractor for settings that [New] has settled. A network file
// that is no longer at its path is looked for in the given folders, such as the
// model's own, and in those that CROSSVIEW_NETWORKS lists.
func Open(settings Settings, folders ...string) (*Extractor, error) {
	if err := settings.checkSettled(); err != nil {
		return nil, err
	}
	e := &Extractor{settings: settings.clone()}
	if err := e.build(folders); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Extractor) build(folders []string) error {
	s := &e.settings
	landmarks := s.Landmarks
	if s.detects() {
		file, err := s.Detector.read(folders)
		if err != nil {
			return err
		}
		if e.detector, err = networkRuntime.LoadDetector(file); err != nil {
			return fmt.Errorf("%s: %w", s.Detector.name(), err)
		}
		if landmarks == 0 {
			landmarks = keyPointCount
		}
	}
	e.blocks = make([]block, len(s.Descriptors))
	for i, d := range s.Descriptors {
		switch d.Kind {
		case Pixels:
			e.blocks[i] = newPixels(s.Width, s.Height)
		case LBP:
			e.blocks[i] = newLBP(s.Width, s.Height)
		case HOG:
			e.blocks[i] = newHOG(s.Width, s.Height)
		case Patches:
			e.blocks[i] = newPatches(landmarks)
		case HLBP:
			e.blocks[i] = newHLBP(s.Width, s.Height, landmarks)
		case ONNX:
			file, err := s.Descriptors[i].CNN.read(folders)
			if err != nil {
				return err
			}
			if e.blocks[i], err = e.addNetwork(file, &s.Descriptors[i].CNN); err != nil {
				return fmt.Errorf("%s: %w", d.CNN.name(), err)
			}
		}
	}
	return nil
}

func (e *Extractor) addNetwork(file []byte, settings *CNN) (block, error) {
	network, err := networkRuntime.LoadCNN(file)
	if err != nil {
		return block{}, err
	}
	index := len(e.networks)
	e.networks = append(e.networks, loadedCNN{network, settings})
	if err := settings.settle(network.InputSize()); err != nil {
		return block{}, err
	}
	// A file need not declare its output's length, so a blank image finds it.
	blank, err := network.Describe(image.NewRGBA(image.Rect(0, 0, settings.Width, settings.Height)), settings)
	return block{length: len(blank), describe: func(dst []float32, c *crops) error {
		output, err := network.Describe(c.inputs[index], settings)
		if err == nil && (len(output) != len(dst) || !finite(output)) {
			err = fmt.Errorf("%s did not return %d finite values", settings.name(), len(dst))
		}
		copy(dst, output)
		return err
	}}, err
}

// Close frees the networks, if there are any. The extractor must not be in use.
func (e *Extractor) Close() (err error) {
	if e.detector != nil {
		err = e.detector.Close()
	}
	for _, network := range e.networks {
		err = errors.Join(err, network.Close())
	}
	return err
}

// Settings returns the settled settings, for [Open] to use later.
func (e *Extractor) Settings() Settings { return e.settings.clone() }

// Width returns the number of columns of a row.
func (e *Extractor) Width() (width int) {
	for _, b := range e.blocks {
		width += b.length
	}
	return width
}

// Description is what an extractor makes of one image.
type Description struct {
	// X has unit length, and each descriptor has an equal part of it. A descriptor
	// that finds nothing, as in a blank image, is all zeros.
	X []float32
	// Yaw is in degrees, or NaN if neither landmarks nor a detector tell it.
	Yaw float64
	// View names the yaw's bin, if the settings have bins.
	View string
	// Faces is how many faces the detector found, if there is one.
	Faces int
}

// DescribeImage describes one upright image. Landmarks are x0, y0, x1, y1, ...
// in the image's coordinates, and may be nil if the settings ask for none.
func (e *Extractor) DescribeImage(img image.Image, landmarks []float32) (Description, error) {
	c, err := e.crop(img, landmarks)
	if err != nil {
		return Description{}, err
	}
	d := Description{X: make([]float32, e.Width()), Yaw: c.yaw, Faces: c.faces}
	if bins := e.settings.YawBins; len(bins) > 0 {
		d.View = yawView(bins[nearestBin(bins, c.yaw)])
	}
	return d, e.describe(d.X, c)
}

func (e *Extractor) crop(img image.Image, supplied []float32) (*crops, error) {
	s := &e.settings
	if img.Bounds().Empty() {
		return nil, errors.New("the image is empty")
	}
	img = flatten(img)
	landmarks, err := checkLandmarks(supplied, s.Landmarks, img.Bounds())
	if err != nil {
		return nil, err
	}
	c, key, frame := &crops{}, keyPoints(landmarks), wholeImage(img.Bounds(), s.Width, s.Height)
	if e.detector != nil {
		faces, err := e.detector.Detect(img)
		if err != nil {
			return nil, err
		}
		if c.faces = len(faces); c.faces == 0 {
			return nil, ErrNoFace
		}
		if key = toPoints(faces[0]); len(landmarks) == 0 {
			landmarks = key
		}
		template := fitTemplate(arcFaceTemplate, arcFaceSide, s.Width, s.Height)
		if frame, err = alignment(key, template, s.Width, s.Height); err != nil {
			return nil, err
		}
	}
	c.grey, c.landmarks, c.yaw = frame.grey(img), frame.place(landmarks), yaw(key)
	if len(s.YawBins) > 0 && math.IsNaN(c.yaw) {
		return nil, errors.New("cannot estimate yaw: both eyes are at one point")
	}
	for _, network := range e.networks {
		cnn := network.settings
		frame = wholeImage(img.Bounds(), cnn.Width, cnn.Height)
		if len(key) > 0 {
			if frame, err = alignment(key, cnn.Template, cnn.Width, cnn.Height); err != nil {
				return nil, err
			}
		}
		c.inputs = append(c.inputs, frame.colour(img))
	}
	return c, nil
}

// checkLandmarks returns the supplied landmarks if any are wanted. They may lie a
// little outside the image, as those of a tightly cropped face do.
func checkLandmarks(supplied []float32, wanted int, bounds image.Rectangle) ([]complex128, error) {
	if wanted == 0 {
		return nil, nil
	}
	if len(supplied) != 2*wanted {
		return nil, fmt.Errorf("the image needs %d landmarks, and has %g", wanted, float64(len(supplied))/2)
	}
	points, reach := toPoints(supplied), bounds.Inset(-max(bounds.Dx(), bounds.Dy()))
	fractions := wanted > 1
	for i, p := range points {
		x, y := real(p), imag(p)
		if !(float64(reach.Min.X) <= x && x <= float64(reach.Max.X) && float64(reach.Min.Y) <= y && y <= float64(reach.Max.Y)) {
			return nil, fmt.Errorf("landmark %d, at (%g, %g), is far outside the %dx%d image", i+1, x, y, bounds.Dx(), bounds.Dy())
		}
		fractions = fractions && max(math.Abs(x), math.Abs(y)) <= 1
	}
	if fractions {
		return nil, errors.New("every landmark is within a pixel of the corner: give them in pixels, not as fractions of the image")
	}
	return points, nil
}

// describe fills a row.
func (e *Extractor) describe(row []float32, c *crops) error {
	if err := e.join(row, c); err != nil || !e.settings.MirrorAverage {
		return err
	}
	mirrored := make([]float32, len(row))
	if err := e.join(mirrored, e.mirror(c)); err != nil {
		return err
	}
	kernels.Add(row, row, mirrored)
	e.balance(row)
	return nil
}

func (e *Extractor) join(row []float32, c *crops) error {
	rest := row
	for _, b := range e.blocks {
		if err := b.describe(rest[:b.length], c); err != nil {
			return err
		}
		rest = rest[b.length:]
	}
	e.balance(row)
	return nil
}

// balance gives every block the same length, and the row a length of 1.
func (e *Extractor) balance(row []float32) {
	length := float32(1 / math.Sqrt(float64(len(e.blocks))))
	for _, b := range e.blocks {
		kernels.Normalize(row[:b.length], length)
		row = row[b.length:]
	}
}
