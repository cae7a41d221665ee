package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// monorepo is one automation on a large repository, with one release at a time.
func monorepo(teams, refs int) workload {
	const apps, manifests = 5, 100
	title := fmt.Sprintf("monorepo: %d manifests, %d policies, one automation", teams*manifests, teams*apps)
	if refs > 0 {
		title += fmt.Sprintf(", %d refs", refs)
	}
	return workload{title: title, measure: func(r *trial) []figure {
		namespace := r.bed.Namespace("fleet")
		r.createFleet(slices.Repeat([]string{namespace}, teams), apps, manifests)
		r.addRefs(refs)
		r.bed.Source(namespace, r.repo)
		policies := map[app]*reflectorv1.ImagePolicy{}
		for n := range teams * apps {
			a := app{n / apps, n % apps}
			policies[a] = r.bed.Policy(namespace, a.name(), "1.0.0")
		}
		r.start()
		first := r.firstRun(r.bed.NewAutomation(namespace))

		var warm, behind []cost
		for n := range samples {
			a := app{n % teams, 0}
			warm = append(warm, r.releaseOne(a, policies[a], fmt.Sprintf("2.0.%d", n)))
		}
		for n := range samples {
			a := app{n % teams, 1}
			r.repo.Commit(gitserver.DefaultBranch, gitserver.Files{a.folder() + "/edited.yaml": manifest(fmt.Sprint("edited", n), "")})
			behind = append(behind, r.releaseOne(a, policies[a], fmt.Sprintf("3.0.%d", n)))
		}
		bare := r.barePush()
		return slices.Concat(
			[]figure{seconds("first run", first), seconds("  a bare shallow clone", r.bareClone())},
			summarize("one release", warm, bare),
			summarize("after an outside commit", behind, bare),
			r.totals(),
		)
	}}
}

func (r *trial) releaseOne(a app, policy *reflectorv1.ImagePolicy, tag string) cost {
	return r.measure(func() { r.bed.Release(policy, tag) }, func() bool {
		return strings.Contains(r.repo.Read(gitserver.DefaultBranch, a.markedFile()), testbed.Image(a.name(), tag))
	})
}

// summarize gives the median latency, and the mean of the rest.
func summarize(name string, costs []cost, bare time.Duration) []figure {
	var total cost
	var latencies []time.Duration
	for _, c := range costs {
		latencies = append(latencies, c.latency)
		total.cpu += c.cpu
		total.requests += c.requests
		total.bytes += c.bytes
	}
	n := float64(len(costs))
	latency := seconds(name, median(latencies))
	latency.barePush = bare
	return []figure{
		latency,
		seconds("  CPU", total.cpu/time.Duration(len(costs))),
		{name: "  Git requests", value: float64(total.requests) / n, format: "%.1f"},
		{name: "  moved", value: float64(total.bytes) / n / (1 << 10), format: "%.1f KiB"},
	}
}
