//go:build go1.22

package search

import (
	"reflect"
	"slices"

	"github.com/nprog/nprog/internal/probe/value"
)

// inspect appends a look at all that a sequence has made. If it may stir, it first calls methods that take no arguments.
func (g *generator) inspect(seq value.Sequence, stir bool) value.Sequence {
	const depth, mostStirs = 2, 12
	g.open(seq)
	steps := func(vars []variable, suits func(*op) bool) (list []value.Step) {
		for _, v := range vars {
			for _, p := range g.takersOf(v.t) {
				if o := &g.ops[p.op]; p.index == 0 && suits(o) {
					args := []value.Value{{Ref: v.ref, Bits: p.mode}}
					for _, t := range o.params[1:] {
						args = append(args, g.fresh(t, maxDepth))
					}
					list = append(list, value.Step{Op: p.op, Args: args})
				}
			}
		}
		return list
	}
	add := func(list []value.Step, most int) {
		if len(list) > most || stir {
			g.rand.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		}
		for _, step := range list[:max(0, min(len(list), most))] {
			g.put(step.Op, step.Args)
		}
	}
	if stir && g.oneIn(4) {
		g.meddle()
	} else if stir {
		add(steps(g.variables(nil, seq), func(o *op) bool { return len(o.params) == 1 && !o.Traits.Has(Look|Inits) }), 1+g.rand.IntN(mostStirs))
	}
	for round, from := 0, 0; round < depth; round++ {
		vars := g.variables(nil, g.steps[from:])
		from = len(g.steps)
		add(steps(vars, func(o *op) bool { return o.Traits.Has(Look) && o.objects == 1 }), maxInspected-len(g.steps))
	}
	return g.close(maxInspected)
}

// meddle changes the slices and maps that the calls were given or have returned, as a caller may.
func (g *generator) meddle() {
	for g.at = 0; g.at < len(g.steps); g.at++ {
		step := g.steps[g.at]
		o := &g.ops[step.Op]
		for _, i := range o.After {
			at := slices.IndexFunc(g.makersOf(o.params[i]), func(p port) bool { return g.ops[p.op].Traits.Has(Literal) && p.mode == value.Direct })
			if at >= 0 && step.Args[i].Ref == 0 && !step.Args[i].HasRef() {
				g.setArg(i, value.Value{Ref: value.Result(g.put(g.makersOf(o.params[i])[at].op, step.Args[i:i+1]), 0)})
			}
		}
	}
	for _, v := range g.variables(nil, g.steps) {
		if k := v.t.Kind(); k == reflect.Slice || k == reflect.Map {
			g.use(v, func(o *op) bool { return o.Traits.Has(Meddles) })
		}
	}
}

// inspectAll makes inputs fit to be replayed in another process, where none can be added to.
func (s *searcher) inspectAll() {
	for _, in := range s.Witnesses {
		seq := s.gen.inspect(in.Steps, false)
		r := s.run(seq, order{fuel: callFuel})
		if seq = r.tidy(seq, len(seq)); !r.Hangs() && len(seq) > 0 {
			s.report.Inputs = append(s.report.Inputs, r.input(seq))
		}
	}
}
