package main

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/crossview-ml/crossview"
)

type (
	settings = crossview.Settings
	methods  = []crossview.Method
)

// setting is a flag that fixes one field of the settings for some methods.
type setting struct {
	name, usage string
	kind        string // stands for the value in the help
	methods     methods
	parse       func(text string) (apply func(*settings), err error)
}

func newSetting[T any](name string, served methods, usage, kind string, field func(*settings) *T, parse func(string) (T, error)) setting {
	return setting{name: name, usage: usage, kind: kind, methods: served, parse: func(text string) (func(*settings), error) {
		value, err := parse(text)
		return func(s *settings) { *field(s) = value }, err
	}}
}

func whole(name string, served methods, usage string, field func(*settings) *int) setting {
	return newSetting(name, served, usage, "N", field, parseCount)
}

// wholeOr is whole, with a word that stands for a special value.
func wholeOr(name string, served methods, usage, word string, special int, field func(*settings) *int) setting {
	return newSetting(name, served, usage, "N|"+word, field, func(text string) (int, error) {
		if text == word {
			return special, nil
		}
		return parseCount(text)
	})
}

// wholes takes a list of whole numbers, joined with commas.
func wholes(name string, served methods, usage string, field func(*settings) *[]int) setting {
	return newSetting(name, served, usage, "N,N,...", field, func(text string) (values []int, _ error) {
		for item := range strings.SplitSeq(text, ",") {
			value, err := parseCount(strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		return values, nil
	})
}

func number(name string, served methods, usage string, field func(*settings) *float64) setting {
	return newSetting(name, served, usage, "X", field, func(text string) (float64, error) {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || !(value >= 0 && value < math.MaxFloat32) {
			return 0, errors.New("it must be a finite number that is not negative")
		}
		return value, nil
	})
}

func toggle(name string, served methods, usage string, field func(*settings) *bool) setting {
	return newSetting(name, served, usage, "bool", field, strconv.ParseBool)
}

// either is a toggle that is given as one of two words.
func either(name string, served methods, usage, off, on string, field func(*settings) *bool) setting {
	return newSetting(name, served, usage, off+"|"+on, field, func(text string) (bool, error) {
		choice, err := choose(text, []string{off, on})
		return choice == on, err
	})
}

// word takes one of a few words, where "none" clears the field.
func word[T ~string](name string, served methods, usage string, field func(*settings) *T, choices ...T) setting {
	usage += ": " + strings.Join(texts(choices), ", ")
	return newSetting(name, served, usage, "WORD", field, func(text string) (T, error) {
		choice, err := choose(text, choices)
		if choice == "none" {
			choice = ""
		}
		return choice, err
	})
}

func parseCount(text string) (int, error) {
	value, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, errors.New("it must be a whole number that is not negative")
	}
	return int(value), nil
}
