package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

func simulateCommand() *cobra.Command {
	commands := group(&cobra.Command{
		Use:   "simulate BACKEND",
		Short: "Run one simulated back end or cloud API, without the sandbox",
		Long: `Run one of the sandbox's simulators by itself, so that you can test any client against it. The command
prints the simulator's URL and credentials as shell exports, and runs until you interrupt it.`,
		Example: "  nodeyard simulate maas --listen 127.0.0.1:5240",
	})
	for _, b := range simulated.Backends {
		command := &cobra.Command{
			Use: b.Name, Args: takes(),
			Short: "Run a simulated " + b.Title + " API",
			Long: "Run a simulated " + b.Title + " API until you interrupt the command. The command prints the URL and the\n" +
				"credentials as shell exports. The simulated machines change state, but boot nothing.",
			Example: "  nodeyard simulate " + b.Name + " --hosts 5",
		}
		var options simulated.Options
		listen := listenFlag(command)
		command.Flags().IntVar(&options.Hosts, "hosts", b.Hosts, "Number of simulated hosts.")
		command.Flags().Float64Var(&options.Speed, "speed", sandbox.DefaultOptions().Speed, "How many times faster than real hardware the simulator works.")
		command.Flags().StringVar(&options.Version, "version", b.Version, b.Title+" version to simulate, "+b.Versions+".")
		if b.AdminExports != nil {
			command.Flags().BoolVar(&options.Empty, "empty", false, "Start with nothing set up for Nodeyard, and print the admin's credentials for \"nodeyard prepare\".")
		}
		command.RunE = func(command *cobra.Command, _ []string) error {
			return simulate(command.Context(), b, options, *listen, command.OutOrStdout())
		}
		commands.AddCommand(command)
	}
	for _, c := range simulated.Clouds {
		command := &cobra.Command{
			Use: c.Name, Args: takes(),
			Short: "Run the part of the " + c.Title + " API that pools call",
			Long: "Run a simulated " + c.Title + " API until you interrupt the command. It answers only the read requests that\n" +
				"pools send. The command prints the URL and the credentials as shell exports.",
			Example: "  nodeyard simulate " + c.Name + " --listen 127.0.0.1:9443",
		}
		listen := listenFlag(command)
		command.RunE = func(command *cobra.Command, _ []string) error {
			return simulateCloud(command.Context(), c, *listen, command.OutOrStdout())
		}
		commands.AddCommand(command)
	}
	return commands
}

func listenFlag(command *cobra.Command) *string {
	return command.Flags().String("listen", "127.0.0.1:0", "Address to listen on. Port 0 chooses a free port.")
}

func simulate(ctx context.Context, b simulated.Backend, options simulated.Options, address string, out io.Writer) error {
	if !(options.Speed > 0) {
		return errors.New("--speed must be above zero")
	}
	if err := b.CheckHosts("--hosts", options.Hosts); err != nil {
		return err
	}
	var err error
	if options.CA, err = newSimulatorCA(); err != nil {
		return err
	}
	simulator, err := b.Start(options)
	if err != nil {
		return err
	}
	defer simulator.Close()
	listener, err := listenOn(ctx, address)
	if err != nil {
		return err
	}
	defer listener.Close()
	access := simulated.Access{URLs: []string{"http://" + listener.Addr().String() + b.Path}}
	if b.UsesTLS() {
		if listener, access, err = withTLS(listener, options.CA, b.TLSConfig, b.Path); err != nil {
			return err
		}
	}
	sandbox.WriteExports(out, b.ExportsFor(access, options.Empty))
	return serveUntilDone(ctx, simulator, listener)
}

func simulateCloud(ctx context.Context, c simulated.Cloud, address string, out io.Writer) error {
	simulator, err := c.Start("")
	if err != nil {
		return err
	}
	listener, err := listenOn(ctx, address)
	if err != nil {
		return err
	}
	defer listener.Close()
	ca, err := newSimulatorCA()
	if err != nil {
		return err
	}
	listener, access, err := withTLS(listener, ca, c.TLSConfig, "")
	if err != nil {
		return err
	}
	sandbox.WriteExports(out, c.Exports(simulator, access))
	return serveUntilDone(ctx, simulator, listener)
}

func listenOn(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --listen", err)
	}
	return listener, nil
}

func serveUntilDone(ctx context.Context, simulator http.Handler, listener net.Listener) error {
	server := &http.Server{Handler: simulator, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// newSimulatorCA returns one that lasts as long as the command.
func newSimulatorCA() (pki.Pair, error) { return pki.NewCA("nodeyard-simulate") }

func withTLS(listener net.Listener, ca pki.Pair, issue func(pki.Pair, ...string) (*tls.Config, error), path string) (net.Listener, simulated.Access, error) {
	host, _, err := net.SplitHostPort(listener.Addr().String())
	if err != nil {
		return nil, simulated.Access{}, err
	}
	config, err := issue(ca, host, "localhost")
	if err != nil {
		return nil, simulated.Access{}, err
	}
	return tls.NewListener(listener, config), simulated.Access{URLs: []string{"https://" + listener.Addr().String() + path}, CA: ca.Cert}, nil
}
