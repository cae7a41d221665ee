// Package accessreview asks the API server what service accounts may read, without blocking the caller.
package accessreview

import (
	"context"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

const (
	resource = "subjectaccessreviews.authorization.k8s.io"
	timeout  = 10 * time.Second
)

// New returns the access review of an action by a service account, with the groups that its own token would have.
func New(account types.NamespacedName, action authorizationv1.ResourceAttributes) *authorizationv1.SubjectAccessReview {
	return &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + account.Namespace + ":" + account.Name,
		Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace, "system:authenticated"},
		ResourceAttributes: &action,
	}}
}

// Ask makes one SubjectAccessReview.
func Ask(ctx context.Context, writer client.Writer, access inputs.Access) (bool, inputs.Outage) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	review := New(access.Account, authorizationv1.ResourceAttributes{
		Verb: "get", Group: access.Resource.Group, Version: access.Resource.Version, Resource: access.Resource.Resource,
		Namespace: access.Object.Namespace, Name: access.Object.Name,
	})
	if err := writer.Create(ctx, review); err != nil {
		return false, inputs.OutageOf(err, "create", resource, "")
	}
	return review.Status.Allowed, inputs.Outage{}
}
