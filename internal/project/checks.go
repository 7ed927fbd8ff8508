package project

import (
	"fmt"
	"maps"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/probe/watch"
)

// Checks reads the checks of a package, and those proposed for it.
func (p *Project) Checks(pkg *Package, proposals ...contract.Proposal) *contract.Set {
	if len(proposals) > 0 {
		return contract.Read(contract.Loaded(pkg.Loaded, p.GOROOT), proposals...)
	}
	if pkg.checks == nil {
		pkg.checks = contract.Read(contract.Loaded(pkg.Loaded, p.GOROOT))
	}
	return pkg.checks
}

// Watched are checks as they are woven among the switches.
type Watched struct {
	Probes []enforce.Probe
	files  map[string]*enforce.File
}

// Watch weaves some checks for the tests of a package. Of the weaver, only Ghosts and Quiet are to be set.
func (p *Project) Watch(suite *Package, weaver enforce.Weaver, sets ...*contract.Set) (*Watched, error) {
	support := Support([]*Package{suite})
	weaver.Support, weaver.Watch = support+"/check", support+"/watch"
	w := &Watched{files: map[string]*enforce.File{}}
	for _, set := range sets {
		files, err := weaver.Package(set, p.Source)
		if maps.Copy(w.files, files); err != nil {
			return nil, err
		}
	}
	if w.Probes = weaver.Probes; len(w.Probes) > watch.MaxProbes {
		return nil, fmt.Errorf("there are more than %d checks; name fewer packages", watch.MaxProbes)
	}
	return w, nil
}

func (w *Watched) in(name string) *enforce.File {
	if w == nil {
		return nil
	}
	return w.files[name]
}
