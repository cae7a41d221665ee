package main

import (
	"fmt"
	"slices"
	"sync"

	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// fleetWide is one automation for very many namespaces, with one release at a time, and then a restart.
func fleetWide(teams int) workload {
	const manifests, creators = 10, 8
	title := fmt.Sprintf("fleet: %d namespaces with a policy, a grant and %d manifests each, one automation", teams, manifests)
	return workload{title: title, oursOnly: true, measure: func(r *trial) []figure {
		platform := r.bed.Namespace("platform")
		namespaces, policies := make([]string, teams), make([]*reflectorv1.ImagePolicy, teams)
		var creating sync.WaitGroup
		for creator := range creators {
			creating.Go(func() {
				for team := creator; team < teams; team += creators {
					namespaces[team] = r.bed.Namespace(fmt.Sprint("team", team))
					policies[team] = r.bed.Policy(namespaces[team], app{team, 0}.name(), "1.0.0")
					r.bed.Grant(namespaces[team], platform)
				}
			})
		}
		creating.Wait()
		r.createFleet(namespaces, 1, manifests)
		r.bed.Source(platform, r.repo)
		r.start()
		automation := r.selectingAll(platform)
		first := r.firstRun(automation)

		var costs []cost
		for n := range samples {
			costs = append(costs, r.releaseOne(app{n % teams, 0}, policies[n%teams], fmt.Sprintf("2.0.%d", n)))
		}
		figures, pushes := r.totals(), len(r.repo.Exchanges(gitserver.ReceivePack))
		r.controller.Stop()
		r.start()
		r.bed.SettleReady(automation)
		restart := []figure{count("pushes after a restart", len(r.repo.Exchanges(gitserver.ReceivePack))-pushes), r.peakMemory("  peak memory")}
		return slices.Concat([]figure{seconds("first run", first)}, summarize("one release", costs, r.barePush()), figures, restart)
	}}
}
