package scope

import (
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cacheLag is how long the cache is given to show a write. It ends the wait for one that never will,
// as after etcd is restored.
const cacheLag = 5 * time.Second

// ownWrite is this process's last write of an object.
type ownWrite struct {
	version string
	at      time.Time
}

func (c *Controller) noteWrite(object client.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writes[client.ObjectKeyFromObject(object)] = ownWrite{object.GetResourceVersion(), time.Now()}
}

// AwaitOwnWrite reports true if an object from the cache is older than this process's last write of
// it. A reconcile would repeat reads from the back end, and then fail to write. This only saves that work.
func (c *Controller) AwaitOwnWrite(object client.Object) (ctrl.Result, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := client.ObjectKeyFromObject(object)
	order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), c.writes[key].version)
	if left := cacheLag - time.Since(c.writes[key].at); err == nil && order < 0 && left > 0 {
		return ctrl.Result{RequeueAfter: left}, true
	}
	delete(c.writes, key)
	return ctrl.Result{}, false
}
