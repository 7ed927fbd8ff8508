package shadow

import (
	"regexp"
	"slices"
	"strings"
)

// An observation is what came of one input, in parts.
type observation struct {
	input string // what has to be run to see it again
	parts []part
}

// A part is one thing that can be compared, such as a result or a file. One that is absent counts as empty.
type part struct {
	name, text string
	shown      string // if not empty, it says more than is compared
}

func (o observation) part(name string) part {
	if i := slices.IndexFunc(o.parts, func(p part) bool { return p.name == name }); i >= 0 {
		return o.parts[i]
	}
	return part{name: name}
}

func (o observation) equal(other observation) bool {
	return slices.EqualFunc(o.parts, other.parts, func(a, b part) bool { return a.name == b.name && a.text == b.text })
}

// departures names the parts in which got differs from the runs of the original, other than where those differ from each other.
func departures(originals []observation, got observation) (names []string) {
	if slices.ContainsFunc(originals, got.equal) {
		return nil
	}
	for _, p := range slices.Concat(originals[0].parts, got.parts) {
		var texts []string
		for _, o := range originals {
			texts = append(texts, o.part(p.name).text)
		}
		// A part that only some runs have, such as a file with a random name, may come under any name.
		stray := originals[0].part(p.name).text == "" && !haveSameParts(originals)
		if !slices.Contains(names, p.name) && !stray && !fits(texts, got.part(p.name).text, 0) {
			names = append(names, p.name)
		}
	}
	return names
}

func haveSameParts(all []observation) bool {
	return !slices.ContainsFunc(all, func(o observation) bool {
		return !slices.EqualFunc(o.parts, all[0].parts, func(a, b part) bool { return a.name == b.name })
	})
}

// word keeps a time, a number or an id in one piece, and a JSON string with no space in it.
var word = regexp.MustCompile(`"[^"\s]+"|[\pL\pN_+\-.:/=%]+|(?s:.)`)

// fits reports whether a text is like some that the original gave, at first line by line and then word by word.
func fits(usual []string, text string, level int) bool {
	if slices.Contains(usual, text) {
		return true
	}
	if !slices.ContainsFunc(usual, func(other string) bool { return other != usual[0] }) {
		return false
	}
	if level == 2 {
		return true
	}
	split := func(text string) []string {
		if level == 0 {
			return strings.Split(text, "\n")
		}
		return word.FindAllString(text, -1)
	}
	got, least, most := split(text), len(usual[0])+1, 0
	pieces := make([][]string, len(usual))
	for i := range usual {
		pieces[i] = split(usual[i])
		least, most = min(least, len(pieces[i])), max(most, len(pieces[i]))
	}
	column := func(at func(list []string) string) (texts []string) {
		for _, list := range pieces {
			texts = append(texts, at(list))
		}
		return texts
	}
	if least == most && len(got) == least {
		for i := range got {
			if !fits(column(func(list []string) string { return list[i] }), got[i], level+1) {
				return false
			}
		}
		return true
	}
	if least == most {
		return false
	}
	// The noise has a length of its own, so only what stands before and after it can be compared.
	for _, from := range []func(list []string, i int) string{
		func(list []string, i int) string { return list[i] },
		func(list []string, i int) string { return list[len(list)-1-i] },
	} {
		for i := range least {
			texts := slices.Compact(column(func(list []string) string { return from(list, i) }))
			if len(texts) > 1 {
				break
			}
			if i >= len(got) || from(got, i) != texts[0] {
				return false
			}
		}
	}
	return true
}
