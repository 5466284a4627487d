package dataset

import (
	"fmt"
	"strings"
	"testing"
)

const (
	labelled   = "/a/ 1.5 -2 | /b/ 0.25 400"
	unlabelled = "// 1.5 -2 | // 0.25 400"
)

type textCase struct {
	title, text, want string
	options           Options
}

var csvCases = []textCase{
	{title: "plain", text: "label,u,v\na,1.5,-2\nb,.25,4e2\n", want: labelled},
	{title: "tabs", text: "u\tLABEL \tv\n1.5\ta\t-2\n0.25\tb\t400", want: labelled},
	{title: "semicolons", text: "Class;u;v\na;1,5;-2\nb;0,25;400\n", want: labelled},
	{title: "quoted decimal commas", text: "label,u,v\na,\"1,5\",-2\nb,\"0,25\",400\n", want: labelled},
	{title: "byte-order mark and CRLF", text: "\ufefflabel,u,v\r\na,1.5,-2\r\nb,0.25,400\r\n", want: labelled},
	{title: "UTF-16", text: "\xff\xfe" + strings.Join(strings.Split("label\tu\tv\na\t1.5\t-2\nb\t.25\t400\n", ""), "\x00") + "\x00", want: labelled},
	{title: "CR and blank rows", text: "\rlabel,u,v\r,,\ra,1.5,-2\r  \rb,0.25,400\r,,\r", want: labelled},
	{title: "titles", text: "sep=,\nMy data set,,\nYear,2024\n\nlabel,u,v\na,1.5,-2\nb,0.25,400\n", want: labelled},
	{title: "quotes and spaces", text: "\"label\", \"u\", v,\n\"a\", \"1.5\" , -2,\n b ,0.25,400,\n", want: labelled},
	{title: "pandas index", text: ",label,u,v\n7,a,1.5,-2\n3,b,0.25,400\n", want: labelled},
	{title: "ids", text: "Unnamed: 0,label,u,v,scan_id,PhotoId,remark\n0,a,1.5,-2,5,6,x\n1,b,0.25,400,7,8,y\n", want: labelled},
	{title: "a placeholder among words", text: "label,u,v,glasses\na,1.5,-2,None\nb,0.25,400,dark\n", want: labelled},
	{title: "ids in one word", text: "label,u,lipid,userid,SAMPLEID\na,1.5,-2,5,6\nb,0.25,400,5,8\n", want: labelled},
	{title: "numbered header, label last", text: "0,1,0\n1.5,-2,7\n0.25,400,8\n", want: "/7/ 1.5 -2 | /8/ 0.25 400"},
	{title: "numbered header with index", text: ",0,1\n0,1.5,-2\n1,0.25,400\n", want: unlabelled},
	{title: "numbers as names", text: "sample,400,410\na,1.5,-2\nb,0.25,400\n", want: labelled},
	{title: "R", text: "\"label\" \"u\" \"v\"\n\"1\" \"a\" 1.5 -2\n\"2\" \"b\" 0.25 400\n", want: labelled},
	{title: "R, names", text: "\"400\",\"410\"\n\"Ann Li\",1,2\n\"bo\",3,4\n", want: "Ann Li// 1 2 | bo// 3 4"},
	{title: "R, no quotes", text: "Title\nlabel\tu\tv\n7\ta\t1.5\t-2\n3\tb\t0.25\t400\n", want: labelled},
	{title: "R, commas", text: "u,v\n1,1.5,-2\n2,0.25,400\n", want: unlabelled},
	{title: "R, header yes", text: "u v\nann 1 2\n", want: "ann// 1 2", options: Options{Header: "yes"}},
	{title: "R, one column", text: "\"x\"\n\"1\" 1.5\n\"2\" 0.25\n", want: "// 1.5 | // 0.25"},
	{title: "R, one feature", text: "\"label\" \"u\"\n\"r1\" \"a\" 1.5\n", want: "r1/a/ 1.5"},
	{title: "R, decimal commas", text: "\"u\" \"v\"\n\"1\" 1,5 -2,0\n\"2\" 0,25 400,0\n", want: unlabelled},
	{title: "pandas without an index label", text: "u,v\n0,1.5,-2\n1,0.25,400\n", want: unlabelled},
	{title: "spaces between quotes and commas", text: "\"label\" ,u,v\n\"a\" ,1.5,-2\n\"b\" ,0.25,400\n", want: labelled},
	{title: "R, separators at the ends", text: "u;v;\n1;1,5;-2;\n2;0,25;400;\n", want: unlabelled},
	{title: "last column without a name", text: "u,v,\n1,5,6\n2,7,8\n", want: "// 1 5 6 | // 2 7 8"},
	{title: "no header, separators at the ends", text: "a,1.5,-2,\nb,0.25,400,\n", want: labelled},
	{title: "separators at the ends of the data alone", text: "who,u,v\na,1.5,-2,\nb,0.25,400,\n", want: labelled},
	{title: "minus sign", text: "u;v\n1,5;\u22122\n0,25;400\n", want: unlabelled},
	{title: "index moved to the end", text: "u,Unnamed: 0\n5,0\n5,1\n5,2\n5,3\n5,4\n5,5\n5,6\n5,7\n", want: strings.Repeat("// 5 | ", 7) + "// 5"},
	{title: "title one cell short", text: "Year,Spring\nlabel,u,v\na,1.5,-2\nb,0.25,400\n", want: labelled},
	{title: "no header", text: "1.5,-2\n0.25,400\n", want: unlabelled},
	{title: "no header, text", text: "1.5,-2,a\n0.25,400,b\n", want: labelled},
	{title: "no header, title", text: "Results\n1.5,-2\n0.25,400\n", want: unlabelled},
	{title: "no header, a class called person", text: "person,1.5\ncar,2\n", want: "/person/ 1.5 | /car/ 2"},
	{title: "no header, row numbers", text: "1,5\n2,5\n3,5\n4,5\n5,5\n6,5\n7,5\n8,5\n", want: strings.Repeat("// 5 | ", 7) + "// 5"},
	{title: "savetxt", text: "# label u v\n7.000000000000000000e+00  1.5 -2\n 8.0 2.500000000000000000e-01 4e+02\n", want: "/7/ 1.5 -2 | /8/ 0.25 400"},
	{title: "lists", text: "label,embedding,age\na,\"[1.5, -2]\",30\nb,\"[ 0.25\n 400.]\",31\n", want: labelled},
	{title: "names", text: "id,View,y,u\n01,left,007,True\n02,right,7,false\n", want: "01/007/left 1 | 02/7/right 0"},
	{title: "text index", text: ",u\nanna,1\nbo,2\n", want: "anna// 1 | bo// 2"},
	{title: "coordinates", text: "x,y\n1,2\n", want: "// 1 2"},
	{title: "invisible differences", text: "label,u\nZoe\u0308\u00a0A,1\n Zo\u00eb A\x00,2\n", want: "/Zoë A/ 1 | /Zoë A/ 2"},
	{title: "stray quotes", text: "label,u\n5\" disk,1\n\"Bo\" Li,2\n\"a \"\"b\"\"\",3\n", want: `/5" disk/ 1 | /"Bo" Li/ 2 | /a "b"/ 3`},
	{title: "late decimal comma", text: "u;v\n" + strings.Repeat("1;2\n", 70) + "1,250;2\n", want: strings.Repeat("// 1 2 | ", 70) + "// 1.25 2"},
	{title: "features beside a path", text: "path,a,b,c,d,e,f,g,h\np.jpg,1,2,3,4,5,6,7,8\n", want: "p.jpg// 1 2 3 4 5 6 7 8"},

	{title: "chosen by number", text: "-2,1.5,a,9\n400,0.25,b,9\n", want: labelled, options: Options{Label: "3", Features: []string{"2", "first"}}},
	{title: "chosen by pattern", text: "who,f1,f2,g\na,1.5,-2,9\nb,0.25,400,9\n", want: labelled, options: Options{Label: "WHO", Features: []string{"f*"}}},
	{title: "ignored", text: "1.5,-2,9,9\n0.25,400,9,9\n", want: unlabelled, options: Options{Ignore: []string{"3-last"}}},
	{title: "expected order", text: "V,extra,u,label\n-2,9,1.5,a\n400,9,0.25,b\n", want: labelled, options: Options{Expected: []string{"u", "v"}}},
	{title: "expected, other names", text: "p,q\n1.5,-2\n0.25,400\n", want: unlabelled, options: Options{Expected: []string{"u", "v"}}},
	{title: "expected, lacking", text: "u,w\n1,2\n", want: "!lacks the column v", options: Options{Expected: []string{"u", "v"}}},
	{title: "header no", text: "0,1\n2,3\n", want: "// 0 1 | // 2 3", options: Options{Header: "no"}},
	{title: "header yes", text: "400,410\n2,3\n", want: "// 2 3", options: Options{Header: "yes"}},
	{title: "decimal comma", text: "u\tv\n1,250\t2\n", want: "// 1.25 2", options: Options{Decimal: "comma"}},
	{title: "encoding", text: "label,u\nZo\xeb,1\n", want: "/Zoë/ 1", options: Options{Encoding: "windows-1252"}},

	{title: "NaN", text: "u,v\n1,2\n\n3,NaN\n", want: `!data.csv: row 2 (line 4), column 2 "v": "NaN" is not`},
	{title: "Inf", text: "u,v\n1,-inf\n", want: `!row 1 (line 2), column 2 "v"`},
	{title: "overflow", text: "u,v\n1,1e39\n", want: `!column 2 "v": the value is infinite, or too large`},
	{title: "empty cell", text: "u,v,w\n1,,2\n", want: `!row 1 (line 2), column 2 "v": the cell is empty`},
	{title: "empty cell, no header", text: "1,,2\n", want: "!row 1 (line 1), column 2: the cell is empty"},
	{title: "short first row", text: "1,2\n3,4,5\n6,7,8\n", want: "!row 1 (line 1): it has 2 cells"},
	{title: "long row", text: "u,v\n1,2\n3,4\n5,6,7\n", want: "!row 3 (line 4): it has 3 cells"},
	{title: "bare decimal commas", text: "u,v\n1,5,2,5\n3,5,4,5\n", want: "!it has 4 cells"},
	{title: "one bare decimal comma", text: "u,v\n1,5,2\n3,5,4\n", want: "!it has 3 cells"},
	{title: "header lacks a name", text: "u\tv\n1.5\t5\t2\n3.5\t5\t4\n", want: "!it has 3 cells"},
	{title: "slip in the first row", text: "1,2x,3\n4,5,6\n", want: "!--header yes"},
	{title: "missing label", text: "label,u\na,1\n,2\n", want: "!row 2 (line 3), column 1 \"label\": the label is missing"},
	{title: "label NaN", text: "label,u\nNan,1\nnan,2\n", want: "!row 2 (line 3), column 1 \"label\": the label is missing"},
	{title: "unclosed quote", text: "u,label\n1,a\n2,\"b\n3,c\n", want: "!row 2 (line 3): it has a quote"},
	{title: "thousands", text: "u\tv\n1,250\t2\n", want: "!--decimal"},
	{title: "header or data", text: "0,1\n2,3\n", want: "!--header yes or --header no"},
	{title: "not UTF-8", text: "label,u\nZo\xeb,1\n", want: "!--encoding"},
	{title: "binary", text: "\x01\x00\x02", want: "!it is not text"},
	{title: "compressed", text: "\x1f\x8b\x08", want: "!zcat"},
	{title: "empty", want: "!no rows"},
	{title: "header alone", text: "label,u\n", want: "!no rows"},
	{title: "no features", text: "label,remark\na,b\n", want: "!neither features nor"},
	{title: "no such column", text: "u,v\n1,2\n", want: `!--label-column: there is no column "who" among 1 "u", 2 "v"`, options: Options{Label: "who"}},
	{title: "two labels", text: "u,v\n1,2\n", want: "!must choose one", options: Options{Label: "*"}},
	{title: "bad option", text: "1\n", want: "!--header is", options: Options{Header: "maybe"}},
	{title: "bad encoding", text: "1\n", want: "!is unknown", options: Options{Encoding: "morse"}},
}

var jsonCases = []textCase{
	{title: "lists", text: `{"label":"a","x":[1.5,-2],"age":3}` + "\r\n\n" + `{"x":[0.25,4e2],"label":"\u0062"}`, want: labelled},
	{title: "keys", text: `{"u":1.5,"v":-2,"Label":"a"}` + "\n" + `{"v":"400","u":0.25,"Label":"b"}`, want: labelled},
	{title: "bare lists", text: "\ufeff[1.5, -2]\n[0.25, 400]\n", want: unlabelled},
	{title: "number tags", text: `{"id":12345678901234567890,"label":7.0,"box":[1,2],"embedding":[1]}`, want: "12345678901234567890/7/ 1"},
	{title: "NaN", text: "[1,2]\n[3,NaN]\n", want: `!row 2 (line 2), column 1 "x": value 2`},
	{title: "overflow", text: "[1,2]\n[3,1e99]\n", want: `!column 1 "x", value 2: the value is infinite`},
	{title: "null", text: `{"u":1}` + "\n" + `{"u":null}`, want: "!the cell is empty"},
	{title: "length", text: "[1,2]\n[3]\n", want: "!has 1 values, where the first rows have 2"},
	{title: "missing key", text: `{"u":1}` + "\n" + `{"u":1,"v":2}`, want: `!row 1 (line 1), column 2 "v": the key is missing`},
	{title: "truncated", text: "[1,2]\n[3,4", want: "!row 2 (line 2): it is not JSON"},
	{title: "two on a line", text: "[1,2][3,4]", want: "!not JSON"},
	{title: "document", text: "[\n{\"x\":[1]}\n]", want: "!lines=True"},
	{title: "matrix", text: "[[1,2],[3,4]]", want: "!lines=True"},
	{title: "two lists", text: `{"a":[1],"b":[2]}`, want: "!--feature-columns"},
}

func TestTextIsReadAlikeWholeAndStreamed(t *testing.T) {
	for path, cases := range map[string][]textCase{"data.csv": csvCases, "data.jsonl": jsonCases} {
		for _, c := range cases {
			t.Run(path+"/"+c.title, func(t *testing.T) {
				inFolder(t, path, c.text)
				expect(t, outcome(Read(c.options, path)), c.want)
				expect(t, stream(t, c.options, path), c.want)
			})
		}
	}
}

func TestSlipsOfHandEditing(t *testing.T) {
	inFolder(t, "views.csv", "view,u\nleft,1\nLeft,2\n", "total.csv", "label,u\na,1\nb,2\nTotal,3\n")
	expect(t, outcome(Read(Options{}, "views.csv")), "!look like one")
	expect(t, outcome(Read(Options{}, "total.csv")), "!row of totals")
}

func TestGuessesAreNoted(t *testing.T) {
	text := "Title\nindex,species,serial,u\n"
	for i := range 20 {
		text += fmt.Sprintf("%d,%c,%d,0.5\n", i, "aA"[i%2], 7*i)
	}
	inFolder(t, "data.csv", text+"20,NA,1,0.5\n")
	var notes string
	_, err := Read(Options{Note: func(note string) { notes += note + "\n" }}, "data.csv")
	must(t, err)
	for _, want := range []string{"data.csv: skipped the text above line 2", `1 "index" as an index`, `2 "species" as the label`, "look alike", `"NA" is read as a class`, `"serial" has another whole number`} {
		if !strings.Contains(notes, want) {
			t.Errorf("no %q in:\n%s", want, notes)
		}
	}
}

func TestManifests(t *testing.T) {
	for _, c := range []textCase{
		{text: "path,label,view,age\n\"img\\a.jpg\",ann,photo,30\n", want: `img\a.jpg/ann/photo`},
		{text: "img/a.jpg,ann\n", want: "img/a.jpg/ann/"},
		{text: "img/a.jpg\nimg/a.jpg\n", want: "img/a.jpg// | img/a.jpg//"},
		{text: "File,x10,x2,x1,y1,y2,y10\nimg/a.jpg,5,3,1,2,4,6\n", want: "img/a.jpg// [1 2 3 4 5 6]"},
		{text: "path,landmarks\nimg/a.jpg,1;2;3;4;5;6\n", want: "img/a.jpg// [1 2 3 4 5 6]"},
		{text: `{"path":"img/a.jpg","landmarks":[[1,2],[3,4]]}`, want: "img/a.jpg// [1 2 3 4]"},
		{text: "path\nimg/a.jpg\nimg/b.jpg\n", want: `!row 2 (line 3), column 1 "path": "set/img/b.jpg": no such file`},
	} {
		inFolder(t, "set/manifest.txt", c.text, "set/img/a.jpg", "")
		s, err := Read(Options{}, "set/manifest.txt")
		if expect(t, outcome(s, err), c.want); err == nil && s.Images.Paths[0] != "set/img/a.jpg" {
			t.Errorf("path %q", s.Images.Paths[0])
		}
	}
}
