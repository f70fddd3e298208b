package world

import (
	"context"
	"errors"
	"time"

	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// SetPower has the driver bring a machine's instance to a power state, on a connection of its own.
func SetPower[S any](w *World, machine Machine, settings S, want backend.Power) error {
	secret := w.Rig.Credentials(Server)
	run := &managerRun{world: w}
	credentials, err := run.backend().ParseCredentials(func(key string) string { return secret[key] })
	if err != nil {
		return err
	}
	connection := credentials.Open(run.environment())
	if _, err := connection.Identify(w.ctx); err != nil {
		return err
	}
	if _, err := connection.List(w.ctx, backend.Scope{All: true}); err != nil {
		return err
	}
	driver, ok := connection.(backend.MachineDriver[S])
	if !ok {
		return errors.New("the settings are not of this back end")
	}
	infra := machine.Infra()
	request := backend.Machine[S]{
		Settings: settings,
		Claim: backend.Claim{
			ID: machine.ID(), Holder: kinds.Holder(infra), Mark: kinds.Mark(infra, infra.GetClaim().Token), Taken: true, ProviderID: infra.Binding().ProviderID,
		},
		BootstrapData: func(context.Context) ([]byte, error) { return []byte(BootstrapData), nil },
	}
	step, err := driver.Power(w.ctx, request, want)
	for err == nil && (step.Next != nil || step.Wait > 0) {
		if call := step.Next; call != nil {
			step, err = call.Do(w.ctx)
			request.Claim.InFlight = backend.InFlight{Name: call.Name, Since: time.Now(), Task: step.Task}
			continue
		}
		time.Sleep(step.Wait)
		step, err = driver.Power(w.ctx, request, want)
	}
	return err
}
