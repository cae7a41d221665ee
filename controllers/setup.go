// Package controllers runs automations, and alone writes their status and events and those of grants.
package controllers

import (
	"context"
	"errors"

	fluxcontroller "github.com/fluxcd/pkg/runtime/controller"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitauth"
	"github.com/imageautomationcontroller/image-automation-controller/internal/publish"
	"github.com/imageautomationcontroller/image-automation-controller/internal/settings"
)

// Setup adds the controllers for automations and grants to a manager. Their watches and runs end with ctx.
// It is for this module's own command: the settings are not part of the API.
func Setup(ctx context.Context, mgr ctrl.Manager, options settings.Controller) error {
	ctx = logr.NewContext(ctx, mgr.GetLogger())
	// The manager's client would start informers of its own, which do not follow RBAC.
	live, err := client.New(mgr.GetConfig(), client.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(), FieldOwner: settings.Name,
	})
	if err != nil {
		return err
	}
	cluster, err := newCluster(ctx, mgr.GetConfig(), live, options)
	if err != nil {
		return err
	}
	notifier, err := newNotifier(mgr, options.EventsAddress)
	if err != nil {
		return err
	}
	metrics := newMetrics()
	options.Git.Observer = metrics
	publisher := publish.New(ctx, options.Git)
	grants := newGrantReconciler(live, cluster, options)
	automations := &automationReconciler{
		runner:   runner{credentials: gitauth.New(live, options.Credentials), options: options},
		lifetime: ctx, client: live, cluster: cluster, publisher: publisher, consumers: grants.consumers,
		notifier: notifier, metrics: metrics, backoff: fluxcontroller.GetRateLimiter(options.Retry),
		trackers: map[types.NamespacedName]*tracker{},
	}
	return errors.Join(metrics.register(publisher, cluster), automations.setup(mgr), grants.setup(mgr))
}
