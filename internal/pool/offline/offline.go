// Package offline plans a pool from files, with no cluster and no cloud.
package offline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// SaveCommand writes what ReadCluster reads.
const SaveCommand = "kubectl get -n " + pool.Namespace + " -o yaml infrastructures,machinesets.machine.openshift.io,machines.machine.openshift.io,machineautoscalers,clusterautoscalers,leases"

// ReadCluster passes over objects that are of no concern to a pool.
func ReadCluster(files ...manifest.File) (*pool.Cluster, error) {
	cluster := &pool.Cluster{}
	seen := map[string]pool.Object{}
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
		objects, err := file.Objects()
		if err != nil {
			return nil, err
		}
		for _, content := range objects {
			decoded, _ := pool.Scheme.New(content.GroupVersionKind())
			object, known := decoded.(pool.Object)
			if namespace := content.GetNamespace(); !known || namespace != "" && namespace != pool.Namespace {
				continue
			}
			what := content.GetKind() + " " + content.GetName()
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content.Object, object); err != nil {
				return nil, fmt.Errorf("%s: %s cannot be read: %w", file.Name, what, err)
			}
			if hasNegativeReplicas(object) {
				return nil, fmt.Errorf("%s: %s has a negative number of replicas: correct it", file.Name, what)
			}
			if earlier := seen[what]; earlier != nil && !equality.Semantic.DeepEqual(earlier, object) {
				return nil, fmt.Errorf("%s: %s is given twice, with different content: keep one", file.Name, what)
			} else if earlier == nil && concerns(object) {
				seen[what] = object
				cluster.Add(object)
			}
		}
	}
	if cluster.ID() == "" {
		return nil, fmt.Errorf("there is no Infrastructure %q with status.infrastructureName in %s: save the cluster's objects with\n  %s", pool.InfrastructureName, strings.Join(names, " or "), SaveCommand)
	}
	cluster.Sort()
	return cluster, nil
}

func hasNegativeReplicas(object pool.Object) bool {
	switch object := object.(type) {
	case *machinev1.MachineSet:
		return ptr.Deref(object.Spec.Replicas, 0) < 0
	case *autoscaling.MachineAutoscaler:
		return object.Spec.MinReplicas < 0 || object.Spec.MaxReplicas < 0
	default:
		return false
	}
}

func concerns(object pool.Object) bool {
	_, isLease := object.(*coordinationv1.Lease)
	return !isLease || object.GetLabels()[poolv1.PoolLabel] != ""
}

// Options are the choices of whoever plans.
type Options struct {
	// Zones, unless nil, are what the cloud would offer.
	Zones []string
	// TakeOver plans as if Hive had let go of the pool's sets, and the pool adopted them.
	TakeOver bool
}

// Plan guesses from the cluster what the cloud would say. It returns the plan's obstacles as an error.
func Plan(site *pool.Site, clouds []pool.Cloud, options Options) (*pool.Plan, error) {
	var notes []string
	if former := site.Pool.Status.InfrastructureName; former != "" && former != site.Cluster.ID() {
		site.Pool.Status = poolv1.RemoteMachinePoolStatus{}
		notes = append(notes, "the pool's status describes cluster "+former+", so it is ignored")
	}
	if options.TakeOver {
		takeOver(site)
		notes = append(notes, "this is the plan with adoptMachineSets: ["+strings.Join(site.Pool.Spec.AdoptMachineSets, ", ")+"]")
	}
	_, actuator, problem := pool.Choose(site, clouds)
	if problem != nil {
		return nil, problem
	}
	listed := len(actuator.Listed()) > 0
	if listed && options.Zones != nil {
		notes = append(notes, "the pool lists its zones, so --zones is not used")
	}
	plan := pool.New(pool.Input{Site: site, Actuator: actuator, Rediscover: options.Zones != nil, Ask: func(pool.Question) (*poolv1.CloudAnswer, error) {
		answer, assumed, err := actuator.Guess()
		if err == nil && !listed && options.Zones != nil {
			answer.Zones = options.Zones
		}
		notes = append(notes, assumed...)
		return answer, err
	}})
	plan.Record(&site.Pool.Status)
	for _, zone := range options.Zones {
		if !listed && !slices.Contains(site.Pool.Status.Zones, zone) {
			notes = append(notes, "zone "+zone+" is left out, which happens on AWS if the cluster has no subnet there, and on GCP if it is an AI zone")
		}
	}
	if plan.Postponed != nil {
		notes = append(notes, plan.Postponed.Message)
	}
	plan.Notes = append(plan.Notes, notes...)

	switch problem := pool.Join(plan.Obstacles); {
	case problem == nil:
		return plan, nil
	case problem.Reason == poolv1.NoZonesReason && options.Zones == nil:
		return nil, errors.New("the pool lists no zones, and the cluster has no workers to take them from: give them with --zones")
	case strings.Contains(problem.Message, pool.HiveLabel) && !options.TakeOver:
		return nil, fmt.Errorf("%w\nTo see what would happen then, add --take-over", problem)
	default:
		return nil, problem
	}
}

func takeOver(site *pool.Site) {
	spec := &site.Pool.Spec
	for _, set := range site.Cluster.MachineSets {
		if set.Labels[pool.HiveLabel] == spec.Name {
			delete(set.Labels, pool.HiveLabel)
			spec.AdoptMachineSets = append(spec.AdoptMachineSets, set.Name)
		}
	}
	for _, autoscaler := range site.Cluster.MachineAutoscalers {
		if autoscaler.Labels[pool.HiveLabel] == spec.Name {
			delete(autoscaler.Labels, pool.HiveLabel)
		}
	}
}
