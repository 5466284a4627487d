package onnx_test

import (
	"fmt"
	"log"
	"os"

	"github.com/crossview-ml/crossview/face/onnx"
)

func ExampleSession() {
	file, err := os.ReadFile("model.onnx")
	if err != nil {
		log.Fatal(err)
	}
	session, err := onnx.Load(file)
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := session.Run(onnx.Tensor{Shape: []int{1, 400}, Data: make([]float32, 400)})
	fmt.Println(outputs[session.Outputs[0]].Shape, err, session.Close())
}
