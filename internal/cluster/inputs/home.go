package inputs

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
)

// AtHome reads a policy as a plain automation of its own namespace does, so that only its own state can count against it.
func AtHome(cluster Cluster, key types.NamespacedName) Policy {
	automation := &v1alpha2.ImageUpdateAutomation{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace}}
	// With no selector, nothing can fail to parse.
	reader, _ := NewReader(automation, cluster, Config{})
	return reader.Policy(key)
}
