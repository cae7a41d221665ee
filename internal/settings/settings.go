// Package settings holds what the controller's flags decide.
package settings

import (
	"time"

	fluxcontroller "github.com/fluxcd/pkg/runtime/controller"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/watchset"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitauth"
	"github.com/imageautomationcontroller/image-automation-controller/internal/publish"
)

// Name is the controller's name in events, leases and managed fields. It is Flux's, so that either can take over.
const Name = "image-automation-controller"

// Controller configures the controllers.
type Controller struct {
	Access inputs.Config
	// Namespace and LabelSelector narrow the automations to one shard. Either may be empty.
	Namespace, LabelSelector string
	Scope                    watchset.Scope
	// Recheck is how often RBAC is asked again.
	Recheck time.Duration

	Git         publish.Options
	Credentials gitauth.Options
	// ForcePushBranch and AllBranchReferences are the feature gates of those names.
	ForcePushBranch, AllBranchReferences bool

	Retry         fluxcontroller.RateLimiterOptions
	EventsAddress string
}
