package manager_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
)

type (
	FifthMachine             struct{ infrav1.MaasMachine }         //nolint:forbidigo // Any machine will do.
	FifthMachineList         struct{ infrav1.MaasMachineList }     //nolint:forbidigo // As above.
	FifthMachineTemplate     struct{ infrav1.MaasMachineTemplate } //nolint:forbidigo // As above.
	FifthMachineTemplateList struct {
		infrav1.MaasMachineTemplateList //nolint:forbidigo // As above.
	}
)

type fifthOptions struct{ keyName string }

func (o fifthOptions) Validate() error {
	if o.keyName == "" {
		return errors.New("--fifth-key is empty")
	}
	return nil
}

func (o fifthOptions) Backend() driver.Backend {
	return driver.Backend{
		Name: "fifth", SettleTime: time.Minute, KeyName: o.keyName,
		Kinds: driver.Kinds{
			Machine: &FifthMachine{}, MachineList: &FifthMachineList{},
			Template: &FifthMachineTemplate{}, TemplateList: &FifthMachineTemplateList{},
		},
		AddFlags: func(fs *pflag.FlagSet) driver.Options {
			own := &fifthOptions{}
			fs.StringVar(&own.keyName, "fifth-key", "token", "")
			return own
		},
	}
}

func TestABackEndOutsideTheListBringsItsKinds(t *testing.T) {
	fifth, scheme := manager.NewBackend(fifthOptions{}.Backend()), runtime.NewScheme()
	fifth.AddToScheme(scheme)
	for want, object := range map[string]runtime.Object{
		"FifthMachine": fifth.Machine.New(), "FifthMachineList": fifth.Machine.NewList(),
		"FifthMachineTemplate": fifth.Template.New(), "FifthMachineTemplateList": fifth.Template.NewList(),
	} {
		if got, _, err := scheme.ObjectKinds(object); err != nil || got[0] != infrav1.GroupVersion.WithKind(want) {
			t.Errorf("the scheme has %T as %v (%v), want %s", object, got, err, want)
		}
	}
	if fifth.Cluster != nil || fifth.Remediation != nil {
		t.Error("it has a kind that it did not bring")
	}
}

func TestABackEndOutsideTheListBringsItsFlags(t *testing.T) {
	fifth := manager.NewBackend(fifthOptions{}.Backend())
	o, err := manager.ParseOptions([]string{"--backends=fifth", "--fifth-key=other", "--fifth-settle-time=2m", "--fifthmachine-concurrency=1"}, fifth)
	if err != nil {
		t.Fatal(err)
	}
	if key, settle := fifth.Driver(o, nil, "").KeyName, o.SettleTime("fifth"); key != "other" || settle != 2*time.Minute {
		t.Errorf("the flags give the key %q and the settle time %s", key, settle)
	}
}

func TestEachBackEndValidatesItsOwnFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"--fifth-key=":               "--fifth-key is empty",
		"--hivelocity-url=ftp://x":   "--hivelocity-url must be a plain http:// or https:// URL",
		"--kubemark-image=x/y:1.2.3": "--kubemark-image must be a repository without a tag or digest",
	} {
		_, err := manager.ParseOptions([]string{flag}, manager.NewBackend(fifthOptions{}.Backend()))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", flag, err, want)
		}
	}
}
