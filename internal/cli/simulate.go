package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	simmaas "github.com/nodeyard/nodeyard/internal/sim/maas"
)

func simulateCommand() *cobra.Command {
	return group("simulate BACKEND", "Run one simulated back end alone, for any client", simulateMaasCommand())
}

func simulateMaasCommand() *cobra.Command {
	command := &cobra.Command{
		Use: simmaas.Name, Short: "Serve a simulated MAAS until interrupted, and print its URL and keys", Args: takes(),
	}
	listen := command.Flags().String("listen", "127.0.0.1:0", "The address to listen on. Port 0 picks a free one.")
	hosts := command.Flags().Uint16("hosts", uint16(sandbox.DefaultOptions.MaasHosts), "The number of hosts.")
	speed := command.Flags().Float64("speed", sandbox.DefaultOptions.Speed, "How many times faster than real hardware it works.")
	version := command.Flags().String("version", "3.7", "The MAAS version to behave as, from 3.2 to 3.7.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		site := simmaas.NewSite(int(*hosts))
		if _, err := fmt.Sscanf(*version, "3.%d", &site.Minor); err != nil || site.Minor < 2 || site.Minor > 7 {
			return fmt.Errorf("--version is %q: choose one from 3.2 to 3.7", *version)
		}
		if !(*speed > 0) {
			return errors.New("--speed must be above zero")
		}
		listener, err := new(net.ListenConfig).Listen(command.Context(), "tcp", *listen)
		if err != nil {
			return fmt.Errorf("%w: choose another --listen", err)
		}
		simulator := simmaas.Start(site, simmaas.Options{Speed: *speed})
		defer simulator.Close()
		fmt.Fprintf(command.OutOrStdout(), "export MAAS_ENDPOINT=http://%s/MAAS\nexport MAAS_API_KEY=%s\nexport MAAS_NON_ADMIN_API_KEY=%s\n",
			listener.Addr(), simmaas.AdminKey, simmaas.OperatorKey)

		server := &http.Server{Handler: simulator, ReadHeaderTimeout: time.Minute}
		context.AfterFunc(command.Context(), func() { server.Close() })
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}
	return command
}
