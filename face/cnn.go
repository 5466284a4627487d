package face

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// CNN says how to feed a frozen network. In a features string the options follow
// the file, and override the preset:
//
//	onnx:FILE,preset=arcface,size=112x112,order=bgr,mean=R/G/B,scale=S,output=NAME,template=X/Y/...
type CNN struct {
	NetworkFile
	// Preset supplies the fields left empty: dlib, arcface, vggface or raw. If it,
	// Mean and Scale are all empty, New picks it by the network's input size.
	Preset string `json:"preset,omitempty"`
	// Width and Height are the input's size. The network's own, if fixed, comes first.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// Order is the order of the input's channels, "rgb" or "bgr".
	Order string `json:"order,omitempty"`
	// A level from 0 to 255 enters the network as (level - Mean) * Scale. Each has
	// one value, or three: for red, green and blue, whatever the Order.
	Mean  []float32 `json:"mean,omitempty"`
	Scale []float32 `json:"scale,omitempty"`
	// Template has x and y in the input for each of the five key points.
	Template []float32 `json:"template,omitempty"`
	// Output names the output to use. A network with only one needs no name.
	Output string `json:"output,omitempty"`
}

// arcFaceTemplate places the five key points in an image of 112x112.
var arcFaceTemplate = []float32{38.2946, 51.6963, 73.5318, 51.5014, 56.0252, 71.7366, 41.5493, 92.3655, 70.7299, 92.2041}

const arcFaceSide = 112

// presets come in the order in which an input size picks them.
var presets = []CNN{
	{
		Preset: "dlib", Width: 150, Height: 150, Order: "rgb", Mean: []float32{0}, Scale: []float32{1},
		Template: []float32{47.7, 47.1, 100.3, 47.1, 74, 76.6, 50.4, 103, 97.7, 103},
	},
	{
		Preset: "arcface", Width: arcFaceSide, Height: arcFaceSide, Order: "rgb",
		Mean: []float32{127.5}, Scale: []float32{1 / 127.5}, Template: arcFaceTemplate,
	},
	// VGG-Face was trained on loose, unaligned crops; its template is ArcFace's, scaled.
	{Preset: "vggface", Width: 224, Height: 224, Order: "bgr", Mean: []float32{129.1863, 104.7624, 93.5940}, Scale: []float32{1}},
	{Preset: "raw", Order: "rgb", Mean: []float32{0}, Scale: []float32{1}},
}

func findPreset(match func(CNN) bool) (CNN, bool) {
	for _, preset := range presets {
		if match(preset) {
			return preset, true
		}
	}
	return CNN{}, false
}

func (c CNN) preset() (CNN, bool) {
	return findPreset(func(p CNN) bool { return p.Preset == c.Preset })
}

// String gives the file's name and the preset.
func (c CNN) String() string {
	if c.Preset == "" {
		return c.name()
	}
	return c.name() + ",preset=" + c.Preset
}

// lastOption leaves alone the commas in a file's name.
var lastOption = regexp.MustCompile(`,\s*([a-z]+)=([^=]*)$`)

func parseCNN(text string) (c CNN, err error) {
	for match := lastOption.FindStringSubmatch(text); match != nil; match = lastOption.FindStringSubmatch(text) {
		text = strings.TrimSuffix(text, match[0])
		switch key, value := match[1], strings.TrimSpace(match[2]); key {
		case "preset":
			c.Preset = strings.ToLower(value)
		case "order":
			c.Order = strings.ToLower(value)
		case "output":
			c.Output = value
		case "size":
			c.Width, c.Height, err = ParseSize(value)
		case "mean":
			c.Mean, err = parseNumbers(value)
		case "scale":
			c.Scale, err = parseNumbers(value)
			if len(c.Scale) > 1 && strings.Count(value, "/") == 1 { // a fraction, such as 1/255
				c.Scale = []float32{c.Scale[0] / c.Scale[1]}
			}
		case "template":
			c.Template, err = parseNumbers(value)
		default:
			err = errors.New("the options are preset, size, order, mean, scale, template and output")
		}
		if err != nil {
			return CNN{}, fmt.Errorf("onnx option %s: %w", match[1], err)
		}
	}
	c.Path = text
	return c, nil
}

func parseNumbers(text string) ([]float32, error) {
	var numbers []float32
	for field := range strings.SplitSeq(strings.ReplaceAll(text, ",", "/"), "/") {
		number, err := strconv.ParseFloat(strings.TrimSpace(field), 32)
		if err != nil {
			return nil, fmt.Errorf("%q is not a number", field)
		}
		numbers = append(numbers, float32(number))
	}
	return numbers, nil
}

func (c CNN) check() error {
	perChannel := func(v []float32) bool { return (len(v) <= 1 || len(v) == 3) && finite(v) }
	_, known := c.preset()
	switch {
	case c.Path == "":
		return errors.New("onnx needs a file, as in onnx:network.onnx")
	case c.Preset != "" && !known:
		return fmt.Errorf("unknown onnx preset %q: the presets are dlib, arcface, vggface and raw", c.Preset)
	case c.Order != "" && c.Order != "rgb" && c.Order != "bgr":
		return fmt.Errorf("the onnx channel order is %q, not rgb or bgr", c.Order)
	case !perChannel(c.Mean) || !perChannel(c.Scale):
		return errors.New("the onnx mean and scale each take one finite number, or three for red, green and blue")
	case len(c.Template) > 0 && (len(c.Template) != 2*keyPointCount || !finite(c.Template)):
		return errors.New("the onnx template takes ten finite numbers: x and y of the eyes, nose tip and mouth corners")
	case c.Width != 0 || c.Height != 0:
		return checkSize(c.Width, c.Height)
	}
	return nil
}

func finite(values []float32) bool {
	for _, v := range values {
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return false
		}
	}
	return true
}

// settle fills the empty fields, given the network's input size, or 0 where it is free.
func (c *CNN) settle(width, height int) error {
	if c.Width != 0 && (cmp.Or(width, c.Width) != c.Width || cmp.Or(height, c.Height) != c.Height) {
		return fmt.Errorf("the size is set to %dx%d, but the network takes %dx%d", c.Width, c.Height, width, height)
	}
	c.Width, c.Height = cmp.Or(c.Width, width), cmp.Or(c.Height, height)
	if c.Preset == "" && len(c.Mean)+len(c.Scale) > 0 {
		c.Preset = "raw"
	}
	preset, found := c.preset()
	if !found {
		preset, found = findPreset(func(p CNN) bool { return p.Width > 0 && p.Width == c.Width && p.Height == c.Height })
	}
	if !found {
		return errors.New("cannot tell how the network wants its input scaled: after the file's name add " +
			",preset=dlib, arcface, vggface or raw (RGB from 0 to 255), or ,mean=M,scale=S")
	}
	c.Preset, c.Order = preset.Preset, cmp.Or(c.Order, preset.Order)
	c.Width, c.Height = cmp.Or(c.Width, preset.Width), cmp.Or(c.Height, preset.Height)
	if c.Width == 0 || c.Height == 0 {
		return errors.New("the network takes any size: after the file's name add ,size=WIDTHxHEIGHT")
	}
	if len(c.Mean) == 0 {
		c.Mean = preset.Mean
	}
	if len(c.Scale) == 0 {
		c.Scale = preset.Scale
	}
	if len(c.Template) == 0 {
		if preset.Template == nil {
			preset.Template, preset.Width = arcFaceTemplate, arcFaceSide
		}
		c.Template = fitTemplate(preset.Template, preset.Width, c.Width, c.Height)
	}
	return checkSize(c.Width, c.Height)
}

// fitTemplate centres a template made for a square of the given side in another image.
func fitTemplate(template []float32, side, width, height int) []float32 {
	scale := float64(min(width, height)) / float64(side)
	fitted := make([]float32, len(template))
	for i, v := range template {
		extent := [2]int{width, height}[i%2]
		fitted[i] = float32((float64(v)-float64(side-1)/2)*scale + float64(extent-1)/2)
	}
	return fitted
}
