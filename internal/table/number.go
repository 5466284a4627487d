package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// scanNumber reads a decimal number from the front of b, and returns its length,
// which is 0 if there is none. Like NumPy, it rounds to float64 on the way.
func scanNumber(b []byte, point byte) (value float32, length int) {
	const full = 1e18 // digits past this cannot change a float32
	negative, i := scanSign(b, 0)
	var digits uint64
	first, exponent := i, 0
	for ; i < len(b) && b[i]-'0' < 10; i++ {
		if digits < full {
			digits = digits*10 + uint64(b[i]-'0')
		} else {
			exponent++
		}
	}
	if i < len(b) && b[i] == point {
		first++
		for i++; i < len(b) && b[i]-'0' < 10; i++ {
			if digits < full {
				digits = digits*10 + uint64(b[i]-'0')
				exponent--
			}
		}
	}
	if i == first {
		return 0, 0
	}
	if i < len(b) && b[i]|0x20 == 'e' {
		down, start := scanSign(b, i+1)
		power := 0
		for i = start; i < len(b) && b[i]-'0' < 10; i++ {
			power = min(power*10+int(b[i]-'0'), 1<<28)
		}
		if i == start {
			return 0, 0
		}
		exponent += power * (1 - 2*int(down))
	}
	if exponent <= 0 || digits == 0 {
		value = float32(float64(digits) / math.Pow10(max(0, -exponent)))
	} else {
		value = float32(float64(digits) * math.Pow10(exponent))
	}
	return math.Float32frombits(math.Float32bits(value) | negative<<31), i
}

// scanSign returns 1 for a minus at b[i], and the index after any sign. Signs in
// data are random, so it is written to compile without a branch on them.
func scanSign(b []byte, i int) (negative uint32, next int) {
	if i >= len(b) {
		return 0, i
	}
	var positive uint32
	if b[i] == '-' {
		negative = 1
	}
	if b[i] == '+' {
		positive = 1
	}
	return negative, i + int(negative|positive)
}

// parseNumber reads a cell that is one number, or a truth value, and nothing else.
func parseNumber(cell []byte, point byte) (float32, bool) {
	if rest, negative := bytes.CutPrefix(cell, []byte("\u2212")); negative { // the minus sign of Nordic locales
		cell = append([]byte("-"), rest...)
	}
	if value, n := scanNumber(cell, point); n > 0 {
		return value, n == len(cell)
	}
	if bytes.EqualFold(cell, []byte("true")) {
		return 1, true
	}
	return 0, bytes.EqualFold(cell, []byte("false"))
}

// meantAsNumber reports whether a cell is a number, however badly written, or
// stands for a missing one.
func meantAsNumber(cell string) bool {
	if _, ok := parseNumber([]byte(strings.Replace(cell, ",", ".", 1)), '.'); ok {
		return true
	}
	if isPlaceholder(cell) {
		return true
	}
	cell = strings.TrimLeft(cell, signs)
	return strings.ContainsFunc(cell, unicode.IsDigit) && !strings.ContainsFunc(cell, func(c rune) bool {
		return !unicode.IsDigit(c) && !unicode.IsSpace(c) && !unicode.Is(unicode.Sc, c) && !strings.ContainsRune(".,'%", c)
	})
}

const signs = "+-\u2212"

// isPlaceholder reports whether a cell is a word that programs write for want of a number.
func isPlaceholder(cell string) bool {
	switch strings.ToLower(strings.TrimLeft(cell, signs)) {
	case "nan", "inf", "infinity", "na", "n/a", "null", "none", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#num!":
		return true
	}
	return false
}

// notNumber says why a cell cannot be read as a number.
func notNumber(cell []byte) string {
	if len(cell) == 0 {
		return "the cell is empty"
	}
	reason := fmt.Sprintf("%.40q is not a finite number", cell)
	if bytes.ContainsAny(cell, ".,' \u00a0\u202f") && meantAsNumber(string(cell)) {
		reason += "; save numbers without thousands separators or units, and name the decimal mark with --decimal"
	}
	return reason
}

// parseList reads a cell such as "[1, 2.5]", "[[1 2] [3 4]]" or "1;2" into dst, as
// far as that has room. It returns how many numbers there are, and why it stopped
// early if it did.
func parseList(dst []float32, cell []byte) (count int, reason string) {
	const between = " ,[];()\t\n"
	for i := 0; i < len(cell); {
		if strings.IndexByte(between, cell[i]) >= 0 {
			i++
			continue
		}
		value, n := scanNumber(cell[i:], '.')
		if n == 0 || i+n < len(cell) && strings.IndexByte(between, cell[i+n]) < 0 {
			if n = bytes.IndexAny(cell[i:], between); n < 0 {
				n = len(cell) - i
			}
			if reason == "" {
				reason = fmt.Sprintf("value %d: %s", count+1, notNumber(cell[i:i+n]))
			}
		}
		if count < len(dst) {
			dst[count] = value
		}
		count, i = count+1, i+n
	}
	return count, reason
}

// CheckLength says what is wrong with a list of count values, if anything.
func CheckLength(count, width int) string {
	if count == width {
		return ""
	}
	return fmt.Sprintf("the list has %d values, where the first rows have %d", count, width)
}

// Describe works out a column from its first cells.
func Describe(name string, cells []string) Column {
	// Among words, "None" or "NA" is one more word.
	hasWords := slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && !meantAsNumber(cell) })
	c := Column{Name: name, Width: 1, Sample: cells}
	var widths []int
	for _, cell := range cells {
		// Without brackets it takes three points' worth of numbers to make a list.
		const leastBare = 6
		bracketed := strings.HasPrefix(cell, "[")
		if bracketed || len(cell) >= 2*leastBare-1 && strings.ContainsAny(cell, " ,;") {
			count, reason := parseList(nil, []byte(cell))
			if count > 0 && (bracketed && startsWithNumber(cell) || reason == "" && count >= leastBare) {
				widths = append(widths, count)
				continue
			}
		}
		if c.Kind < Number && meantAsNumber(cell) && (!hasWords || !isPlaceholder(cell)) {
			c.Kind = Number
		} else if cell != "" {
			c.Kind = max(c.Kind, Text)
		}
	}
	if widths != nil {
		return Column{Name: name, Kind: List, Width: Commonest(widths)}
	}
	return c
}

func startsWithNumber(list string) bool {
	list = strings.TrimLeft(list, "[( \"")
	return meantAsNumber(list[:max(0, strings.IndexAny(list, ",] \""))])
}

// Commonest returns the width that most rows have, or of several the earliest to lead.
func Commonest(widths []int) (width int) {
	rows := map[int]int{}
	for _, w := range widths {
		if rows[w]++; rows[w] > rows[width] {
			width = w
		}
	}
	return width
}
