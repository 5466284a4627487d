package onnx

import (
	"errors"
	"fmt"
	"image"

	"github.com/crossview-ml/crossview/face"
)

// imageNetwork is a network whose input is a batch of images.
type imageNetwork struct {
	*Session
	channels      int
	channelsLast  bool
	width, height int // 0 where free
}

func loadImageNetwork(file []byte) (*imageNetwork, error) {
	session, err := Load(file)
	if err != nil {
		return nil, err
	}
	n := &imageNetwork{Session: session}
	switch shape := session.InputShape; {
	case len(shape) == 4 && shape[0] <= 1 && (shape[1] == 1 || shape[1] == 3):
		n.channels, n.height, n.width = shape[1], max(0, shape[2]), max(0, shape[3])
	case len(shape) == 4 && shape[0] <= 1 && (shape[3] == 1 || shape[3] == 3):
		n.channelsLast, n.height, n.width, n.channels = true, max(0, shape[1]), max(0, shape[2]), shape[3]
	default:
		err := fmt.Errorf("the network's input has shape %v, not that of one image with 1 or 3 channels", shape)
		return nil, errors.Join(err, session.Close())
	}
	return n, nil
}

// LoadCNN implements [face.Runtime].
func (faceRuntime) LoadCNN(file []byte) (face.Network, error) { return loadImageNetwork(file) }

// InputSize implements [face.Network].
func (n *imageNetwork) InputSize() (width, height int) { return n.width, n.height }

// Describe implements [face.Network].
func (n *imageNetwork) Describe(img *image.RGBA, settings *face.CNN) ([]float32, error) {
	outputs, err := n.Run(n.input(img, settings))
	if err != nil {
		return nil, err
	}
	name := settings.Output
	if name == "" && len(n.Outputs) == 1 {
		name = n.Outputs[0]
	}
	output, ok := outputs[name]
	if !ok {
		return nil, fmt.Errorf("the network's outputs are %q: choose one by adding ,output=NAME after the file's name", n.Outputs)
	}
	return output.Data, nil
}

// input lays out an image as the network takes it.
func (n *imageNetwork) input(img *image.RGBA, settings *face.CNN) Tensor {
	width, height := img.Rect.Dx(), img.Rect.Dy()
	t := Tensor{Shape: []int{1, n.channels, height, width}, Data: make([]float32, n.channels*height*width)}
	channelStep, pixelStep := width*height, 1
	if n.channelsLast {
		t.Shape, channelStep, pixelStep = []int{1, height, width, n.channels}, 1, n.channels
	}
	for colour, luma := range [3]float32{0.299, 0.587, 0.114} {
		mean, scale := settings.Mean[colour%len(settings.Mean)], settings.Scale[colour%len(settings.Scale)]
		channel := colour
		switch {
		case n.channels == 1:
			channel, scale = 0, scale*luma
		case settings.Order == "bgr":
			channel = 2 - colour
		}
		out := t.Data[channel*channelStep:]
		for i := range width * height {
			out[i*pixelStep] += (float32(img.Pix[4*i+colour]) - mean) * scale
		}
	}
	return t
}
