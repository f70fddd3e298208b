package world

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"

	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// SetPower has the driver bring a machine's instance to a power state, on a connection of its own.
func SetPower[S any](w *World, machine Machine, settings S, want backend.Power) error {
	secret := w.Rig.Credentials(Server)
	credentials, err := w.Rig.Backend().ParseCredentials(func(key string) string { return secret[key] })
	if err != nil {
		return err
	}
	connection := credentials.Open(backend.Environment{Random: w.random, Transport: func(*tls.Config) http.RoundTripper { return &managerRun{world: w} }})
	if _, err := connection.Identify(w.ctx); err != nil {
		return err
	}
	driver, ok := connection.(backend.MachineDriver[S])
	if !ok {
		return errors.New("the settings are not of this back end")
	}
	infra := machine.Infra()
	step, err := driver.Power(w.ctx, backend.Machine[S]{
		Settings:      settings,
		Claim:         backend.Claim{ID: machine.ID(), Holder: kinds.Holder(infra), Mark: kinds.Mark(infra, infra.GetClaim().Token)},
		BootstrapData: func(context.Context) ([]byte, error) { return []byte(BootstrapData), nil },
	}, want)
	for err == nil && step.Next != nil {
		step, err = step.Next.Do(w.ctx)
	}
	return err
}
