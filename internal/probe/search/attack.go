//go:build go1.22

package search

import (
	"reflect"
	"slices"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

const (
	// A mutant gets a part of the effort for as long as it has changed nothing, or only the path; and a part to better weak evidence.
	idleShare, strayShare, betterShare = 16, 4, 8
	maxSlow                            = 40 // more inputs for a mutant that hangs, since each is dear
	maxChances                         = 5
	minorShare                         = 3
	maxGiven, maxPool                  = 400, 60
)

// An infection says how far a mutant's run strayed from the original's.
type infection int

const (
	untouched infection = iota
	strayed             // another path, or other values on the way
	lasting             // another state at the end
)

// An assault is the state of the search for one mutant's witness.
type assault struct {
	*searcher
	pools    [lasting + 1][]*entry
	seen     map[uint16]uint16 // for each block, the magnitudes of the mutant's visits so far
	best     value.Sequence
	evidence Evidence
}

func (s *searcher) attack() {
	a := &assault{searcher: s, seen: map[uint16]uint16{}}
	for i, w := range s.Witnesses {
		if s.Role != Graded && s.exposesOften(i) {
			s.report.Inputs, s.report.Evidence = []Input{w}, []Evidence{Plain}
			return
		}
	}
	given := a.reaching()
	if len(given) == 0 {
		return
	}
	if s.Role == Graded {
		a.survey(given)
	}
	a.search(given)
	for ; len(s.suspects) > 0; s.suspects = s.suspects[1:] {
		s.noteViolations(s.suspects[0].seq, s.suspects[0].original)
	}
	if a.evidence != NoEvidence {
		found := s.original(a.best).input(a.best)
		s.report.Inputs, s.report.Evidence, s.Witnesses = []Input{found}, []Evidence{a.evidence}, AddInput(s.Witnesses, found)
	}
	// The mutant may have left a lock held, or a table changed.
	if before := given[0].original; before != nil && before.End == value.Returned && s.report.Tally.Unsteady == 0 {
		_, s.report.Spoiled = value.Differ(before.Outcome, s.original(given[0].Steps).Outcome)
	}
}

// exposesOften reports whether a witness of another mutant will do. A fresh process asks many more times.
func (s *searcher) exposesOften(i int) bool {
	for range 4 {
		if s.exposure(i) != Plain {
			return false
		}
	}
	return true
}

// reaching returns inputs of the corpus that reach the mutant, the cheapest first.
func (a *assault) reaching() (given []*entry) {
	for _, e := range a.corpus.entries {
		if e.Reaches(a.task.Switch.Site) {
			given = append(given, e)
		}
	}
	slices.SortStableFunc(given, byCost)
	if n := len(given); n > maxGiven {
		for i := range maxGiven {
			given[i] = given[i*n/maxGiven]
		}
		given = given[:maxGiven]
	}
	return given
}

func (a *assault) search(given []*entry) {
	for i, slow := 0, 0; i < len(given) && a.evidence < Plain && slow < maxSlow && a.goesOn(i, len(given)+a.Effort); i++ {
		if a.tryAndInspect(given[i], false); a.evidence == Slow {
			slow++
		}
	}
	a.spent = 0
	for made, found := 0, 0; a.evidence < Plain && a.goesOn(made, a.effort(found)); made++ {
		parent := a.pickParent(given)
		seq := a.gen.vary(parent.Steps, pick(a.gen, given).Steps, a.hintsOf(parent))
		if a.tryAndInspect(&entry{Input: Input{Steps: seq}, hints: parent.hints}, !a.gen.oneIn(4)); a.evidence == NoEvidence {
			found = made
		}
	}
}

// effort returns how many inputs the mutant is worth, by what it has done so far. Weak evidence came after so many.
func (a *assault) effort(found int) int {
	effort := a.Effort
	if a.task.Minor {
		effort /= minorShare
	}
	switch {
	case a.evidence == Slow:
		return found + maxSlow
	case a.evidence != NoEvidence:
		return found + effort/betterShare
	case len(a.pools[lasting]) > 0 || a.report.Tally.Chancy > 0:
		return effort
	case len(a.pools[strayed]) > 0:
		return effort / strayShare
	}
	return effort / idleShare
}

// tryAndInspect also looks at the objects where their state differs and no result does yet, since that may be all that is missing.
func (a *assault) tryAndInspect(e *entry, stir bool) {
	if a.try(e) == lasting && a.evidence < Plain {
		a.consider(a.judge(a.gen.inspect(e.Steps, stir)))
	}
}

// pickParent favours the inputs on which the mutant has strayed furthest.
func (a *assault) pickParent(given []*entry) *entry {
	for level := lasting; level >= untouched; level-- {
		if len(a.pools[level]) > 0 && a.gen.rand.IntN(5) < 3 {
			return pickSmall(a.gen, a.pools[level])
		}
	}
	return pickSmall(a.gen, given)
}

// try runs an input both ways, and keeps it if it is a step towards a witness.
func (a *assault) try(e *entry) infection {
	if e.original == nil {
		original := a.original(e.Steps)
		if e.original, e.Cost = &original, original.cost(e.Steps); !e.given && !slices.Contains(original.sites, a.task.Switch.Site) {
			return untouched
		}
	}
	t := a.judgeAgainst(e.Steps, *e.original)
	if t.mutant.steps == 0 {
		return untouched
	}
	novel := a.isNovel()
	if a.report.Tally.Reached++; t.differs {
		a.consider(t)
		return untouched
	}
	level := a.infectionOf(t)
	if pool := &a.pools[level]; t.original.End == value.Returned && (novel || len(*pool) < 4 || a.gen.oneIn(32>>(2*level))) {
		if len(*pool) < maxPool {
			*pool = append(*pool, e)
		} else {
			(*pool)[a.gen.rand.IntN(maxPool)] = e
		}
	}
	return level
}

func (a *assault) isNovel() (novel bool) {
	for _, block := range switches.Visited[:switches.Blocks] {
		if bit := uint16(1) << magnitude(switches.Visits[block]); a.seen[block]&bit == 0 {
			a.seen[block] |= bit
			novel = true
		}
	}
	return novel
}

func (a *assault) infectionOf(t trial) infection {
	tally, original, mutant := &a.report.Tally, t.original, t.mutant
	if original.End != value.Returned || original.heap == mutant.heap && original.trace == mutant.trace {
		return untouched
	}
	// Until it is known to matter, make sure that the mutant is the cause, and not a map's order or a cache.
	if tally.Infected < 2 && (original.heap != mutant.heap || tally.Slower+tally.Faster < 2 || original.steps == mutant.steps) {
		for range 4 {
			if again := a.original(t.seq); again.heap != original.heap || again.trace != original.trace {
				return untouched
			}
		}
	}
	switch {
	case original.heap != mutant.heap:
		tally.Infected++
		return lasting
	case mutant.steps > original.steps:
		tally.Slower++
	case mutant.steps < original.steps:
		tally.Faster++
	default:
		tally.Infected++
	}
	return strayed
}

// consider makes a trial the best so far, shrunk, if it is better and holds.
func (a *assault) consider(t trial) {
	if !t.differs {
		return
	}
	if t.evidence <= a.evidence && t.mark.Step == len(t.seq)-1 {
		return
	}
	a.spare = ampleSpare
	t, a.spare = a.judge(t.cut()), usualSpare
	if t.evidence <= a.evidence {
		return
	}
	if before := a.report.Tally; !a.repeats(t.seq) {
		if !slices.Contains(a.original(t.seq.Behind(len(t.seq)-1)).sites, a.task.Switch.Site) {
			a.report.Tally = before // another call has varied, which has nothing to do with the mutant
		}
		// A mutant that lets the order of a map through shows every time if the map is large.
		if a.report.Tally.Chancy == before.Chancy || before.Chancy > maxChances {
			return
		}
		if t = a.judge(a.gen.enlarge(t.seq)); t.evidence <= a.evidence || !a.repeats(t.cut()) {
			return
		}
		t.seq = t.cut()
	}
	a.best, a.evidence = t.seq, t.evidence
	// A look says more plainly than another call what has gone wrong.
	if last := len(t.seq) - 1; a.ops[t.seq[last].Op].Traits&(Own|Look) == Own {
		if look := a.judge(a.gen.inspect(t.seq[:last], false)); look.evidence >= t.evidence {
			t.seq = look.cut()
		}
	}
	if !a.improve(t, a.report.Tally.Chancy > 0) {
		a.improve(t, true)
	}
}

// improve shrinks a witness, and reports whether that is done with. To be sure, each step on the way has to repeat.
func (a *assault) improve(t trial, sure bool) bool {
	evidence := t.evidence
	// With fewer keys the difference would show only almost every time.
	keysOf := func(seq value.Sequence) (keys []value.Value) {
		a.anyArg(seq, func(t reflect.Type, v value.Value) bool {
			for i := 0; sure && t.Kind() == reflect.Map && len(v.Elems) == 2*largeMap && i < len(v.Elems); i += 2 {
				keys = append(keys, v.Elems[i])
			}
			return len(keys) > 0
		})
		return keys
	}
	keys := keysOf(t.seq)
	small := a.shrink(t.seq, func(seq value.Sequence) value.Sequence {
		if len(keys) > 0 && value.CompareAll(keys, keysOf(seq)) != 0 {
			return nil
		}
		t := a.judge(seq)
		if t.evidence < evidence || sure && !a.repeats(t.cut()) {
			return nil
		}
		evidence = t.evidence
		return t.cut()
	})
	a.spare = ampleSpare
	t, a.spare = a.judge(small), usualSpare
	if t.evidence < evidence || !a.repeats(small) {
		return sure
	}
	a.best, a.evidence = small, evidence
	return true
}
