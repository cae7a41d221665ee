package publish

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

const stampHeader = "image-automation-rebuild"

// stamp is a header of every rebuilt commit, and all that a controller needs to know of how a branch was made.
type stamp struct {
	// digest covers the edits of this commit and of those beneath it, and the files that they touch.
	digest string
	// branch tells a branch that the automation made from a copy under another name.
	branch string
	// policies has the sorted policyID of each policy that was usable. Only a branch's last commit has them.
	policies []string
}

func (s stamp) exists() bool {
	return s.digest != ""
}

func (s stamp) builtFrom(policy types.NamespacedName) bool {
	_, found := slices.BinarySearch(s.policies, policyID(policy))
	return found
}

// policyID is short, since a branch may have thousands. A clash at worst holds a branch for one policy more.
func policyID(policy types.NamespacedName) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(policy.String())))
}

func (s stamp) header() object.ExtraHeader {
	return object.ExtraHeader{Key: stampHeader, Value: strings.Join(append([]string{s.digest, s.branch}, s.policies...), " ")}
}

func stampOf(commit *object.Commit) stamp {
	for _, header := range commit.ExtraHeaders {
		// A branch's name may have other white space.
		if fields := strings.Split(header.Value, " "); header.Key == stampHeader && len(fields) >= 2 {
			return stamp{digest: fields[0], branch: fields[1], policies: fields[2:]}
		}
	}
	return stamp{}
}

// stampsFor returns the stamp of each group's commit. They depend on nothing of the base but the groups' files.
func (b *batch) stampsFor(branch *plan.Branch) ([]stamp, error) {
	base, err := b.repo.Commit(b.base.commit)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q\n", b.spec.Target.Checkout)
	var stamps []stamp
	for _, group := range branch.Groups() {
		_, _ = fmt.Fprintln(hash, plan.ChangeID([]*plan.Group{group}))
		for _, file := range group.Files() {
			entry, _, _, err := b.repo.Lookup(base.TreeHash, file)
			if err != nil {
				return nil, err
			}
			_, _ = fmt.Fprintf(hash, "%s %s\n", entry.Mode, entry.Hash)
		}
		stamps = append(stamps, stamp{digest: hex.EncodeToString(hash.Sum(nil)), branch: branch.Name})
	}
	if len(stamps) > 0 {
		last := &stamps[len(stamps)-1]
		for policy := range branch.Used() {
			last.policies = append(last.policies, policyID(policy))
		}
		slices.Sort(last.policies)
	}
	return stamps, nil
}
