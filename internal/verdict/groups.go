package verdict

import (
	"context"
	"slices"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/sandbox"
)

// A mutant that passes the tests that reach it may still leave something behind, a lock or a
// cache, that fails another test. So it survives only once the whole suite has passed with it on.
// That is rarely news, so mutants that cannot well cancel each other take that run together:
// those of different functions, which name no variable or field in common.

const maxGroup = 24

type group struct {
	suite  *suite
	trials []*trial
}

func (j *judge) confirmSurvivors(ctx context.Context, trials []*trial) error {
	parts := 0
	for _, t := range open(trials, func(*trial) bool { return true }) {
		parts += len(t.partial)
	}
	step := j.Progress.Stage("confirming survivors", parts)
	for _, s := range j.suites {
		var groups []group
		next := map[string]int{} // the first group after all that have to do with a name
		for _, t := range open(trials, func(t *trial) bool { return slices.Contains(t.partial, s) && !slices.Contains(t.plain, s) }) {
			_, names := stateOf(t.Mutant)
			names = append(names, t.Package.Path+"."+t.Function)
			i := 0
			for _, name := range names {
				i = max(i, next[name])
			}
			for i < len(groups) && len(groups[i].trials) == maxGroup {
				i++
			}
			if i == len(groups) {
				groups = append(groups, group{suite: s})
			}
			groups[i].trials = append(groups[i].trials, t)
			for _, name := range names {
				next[name] = i + 1
			}
		}
		err := j.project.Sandbox.Each(ctx, len(groups), func(ctx context.Context, box *sandbox.Box, i int) error {
			err := j.confirm(ctx, box, groups[i])
			for range groups[i].trials {
				step()
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *judge) confirm(ctx context.Context, box *sandbox.Box, g group) error {
	var on []switches.Switch
	for _, t := range g.trials {
		on = append(on, j.build.Switches[t.Mutant])
	}
	r := j.switched(box, g.suite, on...)
	if len(on) == 1 {
		h, err := r.decide(ctx, nil)
		if err == nil {
			g.trials[0].take(g.suite, h)
		}
		return err
	}
	o, err := r.run(ctx, nil)
	if err != nil {
		return err
	}
	// A mutant that another kept from running has not been tried.
	rest := slices.DeleteFunc(slices.Clone(g.trials), func(t *trial) bool {
		site := j.build.Switches[t.Mutant].Site
		return o.passed() && (o.trace.outside[site] || len(o.trace.reachedBy[site]) > 0)
	})
	for part := range slices.Chunk(rest, len(g.trials)-len(g.trials)/2) {
		if err := j.confirm(ctx, box, group{g.suite, part}); err != nil {
			return err
		}
	}
	return nil
}
