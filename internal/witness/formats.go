package witness

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"strings"
	"time"

	"golang.org/x/tools/go/packages"
)

// This file supplies texts that the standard library's parsers accept. They count no steps, so coverage cannot lead there.

// addFormat adds samples for a function that the package calls.
func (crop *harvest) addFormat(pkg *packages.Package, fn types.Object) {
	name := fn.Pkg().Path() + "." + fn.Name()
	if crop.formats[name] {
		return
	}
	if crop.formats == nil {
		crop.formats = map[string]bool{}
	}
	crop.formats[name] = true
	var samples string
	switch name {
	case "encoding/json.Unmarshal", "encoding/json.NewDecoder", "encoding/json.Valid":
		samples = `{} [] null true 1 "a" [1] [1,2] ["a"] [{}] {"a":1} {"a":"b"} {"a":{"b":[1]}}`
		crop.addObjects(pkg)
	case "time.Parse", "time.ParseInLocation":
		crop.addTimes(pkg)
	case "time.ParseDuration":
		samples = "1s 90m 1h2m -1s 1.5ms"
	case "net.ParseIP", "net.ParseCIDR", "net.SplitHostPort", "net/netip.ParseAddr", "net/netip.ParsePrefix", "net/netip.ParseAddrPort":
		samples = "10.0.0.1 127.0.0.1 ::1 2001:db8::1 10.0.0.0/8 2001:db8::/32 10.0.0.1:80 [::1]:80"
	case "net/url.Parse", "net/url.ParseRequestURI", "net/url.ParseQuery":
		samples = "http://a.test https://u:p@a.test:8080/b/c?d=e#f /b?d=e d=e&f=g"
	case "strconv.ParseFloat":
		samples = "1 1.5 -2 1e3 NaN"
	case "strconv.Atoi", "strconv.ParseInt", "strconv.ParseUint":
		crop.pieces = append(crop.pieces, "1", "10", "-1", "99999999999999999999")
	case "strconv.ParseBool":
		samples = "true false"
	}
	crop.pieces, crop.samples = append(crop.pieces, strings.Fields(samples)...), append(crop.samples, strings.Fields(samples)...)
}

// addTimes formats a time with the usual layouts, and with those of the package.
func (crop *harvest) addTimes(pkg *packages.Package) {
	when := time.Date(2024, 2, 29, 13, 45, 6, 0, time.UTC)
	layouts := []string{time.RFC3339, time.RFC1123, time.RFC1123Z, time.RFC822, time.DateTime, time.DateOnly, time.TimeOnly}
	for _, tv := range pkg.TypesInfo.Types {
		if text := stringOf(tv.Value); strings.Contains(text, "2006") || strings.Contains(text, "15:04") {
			layouts = append(layouts, text)
		}
	}
	for _, layout := range layouts {
		crop.addSample(when.Format(layout))
	}
}

// addObjects spells each struct that has tags for JSON: with all its fields, and with each alone.
func (crop *harvest) addObjects(pkg *packages.Package) {
	for _, file := range pkg.Syntax {
		for n := range ast.Preorder(file) {
			if expr, ok := n.(*ast.StructType); ok {
				s, _ := pkg.TypesInfo.TypeOf(expr).(*types.Struct)
				members := membersOf(s, 0)
				for _, member := range append(members, strings.Join(members, ",")) {
					crop.addSample("{" + member + "}")
				}
			}
		}
	}
}

func membersOf(s *types.Struct, depth int) (members []string) {
	for i := 0; s != nil && depth < 3 && i < s.NumFields(); i++ {
		name, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ",")
		if name == "" {
			name = s.Field(i).Name()
		}
		if s.Field(i).Exported() && name != "-" {
			members = append(members, fmt.Sprintf("%q:%s", name, jsonOf(s.Field(i).Type(), depth+1)))
		}
	}
	return members
}

func jsonOf(t types.Type, depth int) string {
	if depth > 3 {
		return "null"
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Info()&types.IsNumeric != 0 {
			return "1"
		} else if u.Info()&types.IsBoolean != 0 {
			return "true"
		}
	case *types.Struct:
		return "{" + strings.Join(membersOf(u, depth), ",") + "}"
	case *types.Pointer:
		return jsonOf(u.Elem(), depth+1)
	case *types.Map:
		return `{"a":` + jsonOf(u.Elem(), depth+1) + "}"
	case interface{ Elem() types.Type }:
		return "[" + jsonOf(u.Elem(), depth+1) + "]"
	}
	return `"a"`
}
