package gotool

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseArguments(t *testing.T) {
	for args, want := range map[string]string{
		"-race -run A ./a ./b -v":     "race=true run=A v=true [./a ./b]",
		"./a -count 1 other":          "count=1 [./a]",
		"-update value ./a":           "update= []",
		"--tags=x . -args -cover ./b": "tags=x [.]",
	} {
		flags, patterns := ParseArguments(strings.Fields(args))
		got := ""
		for _, f := range flags {
			got += f.Name + "=" + f.Value + " "
		}
		if got += fmt.Sprint(patterns); got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}
