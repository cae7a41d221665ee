package controllers

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitauth"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/markerindex"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/internal/publish"
	"github.com/imageautomationcontroller/image-automation-controller/internal/pullrequest/forge"
)

// failure is an error with what it means for the status and for the next run.
type failure struct {
	reason string
	// stalled means that only a change of a spec or of consent can help.
	stalled bool
	// outage is set where the controller's own rights are what is missing.
	outage inputs.Outage
	// retryAfter is how long a server asked to be left alone.
	retryAfter time.Duration
	err        error
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

// classify returns nil for nil. The message is always that of the whole error.
func classify(err error) *failure {
	if err == nil {
		return nil
	}
	classified := classifyParts(err)
	classified.err = err
	return &classified
}

// classifyParts stalls only if every part of a joined error does, since the others must be retried.
func classifyParts(err error) failure {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return classifyOne(err)
	}
	var parts []failure
	for _, part := range joined.Unwrap() {
		parts = append(parts, classifyParts(part))
	}
	return parts[max(slices.IndexFunc(parts, func(part failure) bool { return !part.stalled }), 0)]
}

func classifyOne(err error) failure {
	classified := failure{reason: v1alpha2.GitOperationFailedReason}
	if known, ok := errors.AsType[*failure](err); ok {
		classified = *known
	} else if spec, ok := errors.AsType[*plan.SpecError](err); ok {
		classified = failure{reason: spec.Reason, stalled: true}
	} else if auth, ok := errors.AsType[*gitauth.Error](err); ok {
		classified = failure{reason: auth.Reason, stalled: auth.Stalled}
	} else if refusal, ok := errors.AsType[*forge.Error](err); ok {
		classified = failure{reason: v1alpha2.PullRequestFailedReason, retryAfter: refusal.RetryAfter}
	} else if _, ok := errors.AsType[*publish.CredentialsError](err); ok {
		classified.reason = v1alpha2.SourceManagerFailedReason
	} else if errors.Is(err, publish.ErrBranchModified) {
		classified.reason = v1alpha2.BranchModifiedReason
	} else if errors.Is(err, markerindex.ErrPath) {
		classified.reason = v1alpha2.UpdateFailedReason
	}
	return classified
}

// secretFailure tells the controller's lack of a right from a fault in the Secret.
func secretFailure(err error, namespace string) error {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsForbidden(status) {
		return err
	}
	outage := inputs.Outage{Cause: inputs.Forbidden, Verb: "get", Resource: "secrets", Namespace: namespace}
	if details := status.ErrStatus.Details; details != nil && details.Kind == "serviceaccounts" {
		outage.Verb, outage.Resource = "get or create tokens for", details.Kind
	}
	return &failure{reason: v1alpha2.ForbiddenReason, outage: outage, err: err}
}

func outageReason(outage inputs.Outage) string {
	switch outage.Cause {
	case inputs.Forbidden:
		return v1alpha2.ForbiddenReason
	case inputs.NotServed:
		return v1alpha2.CRDMissingReason
	default:
		return v1alpha2.ReadFailedReason
	}
}
