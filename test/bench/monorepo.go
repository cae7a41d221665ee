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
	// The kernel counts CPU time in steps of 10 ms, which is most of one release, so there are more than the usual samples.
	const apps, manifests, releases = 5, 100, 20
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
		first := r.firstRuns(namespace)

		var warm, behind []cost
		for n := range releases {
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
			first,
			summarize("one release", warm, bare),
			summarize("after an outside commit", behind, bare),
			r.totals(),
		)
	}}
}

// firstRuns times first runs, each in a new process, in turn with bare clones. It leaves the last process running.
func (r *trial) firstRuns(namespace string) []figure {
	var runs, waits, cpu, clones []time.Duration
	for n := range samples {
		r.start()
		automation, before := r.bed.NewAutomation(namespace), r.controller.CPUTime()
		start, earlier := time.Now(), len(r.repo.Exchanges())
		runs = append(runs, r.firstRun(automation))
		waits = append(waits, r.repo.Exchanges()[earlier].At.Sub(start))
		cpu = append(cpu, r.controller.CPUTime()-before)
		clones = append(clones, r.bareClone())
		if n < samples-1 {
			r.remove(automation)
			r.controller.Stop()
		}
	}
	return []figure{
		seconds("first run", median(runs)),
		// Most of this is the process's first list of the policies, which a clone has no part in.
		seconds("  until the first Git reply", median(waits)),
		seconds("  CPU", median(cpu)),
		seconds("  a bare shallow clone", median(clones)),
		multiple("  first run/clone", median(runs), median(clones)),
	}
}

func (r *trial) releaseOne(a app, policy *reflectorv1.ImagePolicy, tag string) cost {
	return r.measure(func() { r.bed.Release(policy, tag) }, func() bool { return r.hasTag(a, tag) })
}

func (r *trial) hasTag(a app, tag string) bool {
	return strings.Contains(r.repo.Read(gitserver.DefaultBranch, a.markedFile()), testbed.Image(a.name(), tag))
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
