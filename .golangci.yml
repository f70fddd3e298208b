version: "2"

run:
  timeout: 20m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/nodeyard/nodeyard]

linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - forbidigo
    - forcetypeassert
    - gocognit
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^v1beta1\.(Hivelocity|Kubemark|Maas|Proxmox)
          msg: no controller names a back end

    # Imports run one way: cli, manager, controller, account, backend.
    depguard:
      rules:
        api:
          files: ["**/api/infra/**", "**/api/pool/**", "!$test"]
          deny:
            - {pkg: github.com/nodeyard/nodeyard/internal, desc: the API is for other programs to import}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the API is for other programs to import}
        drivers:
          files: ["**/internal/driver/**", "!**/internal/drivers/kubemark/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/api/
            - github.com/nodeyard/nodeyard/internal/driver$
            - github.com/nodeyard/nodeyard/internal/bootstrap$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: a driver knows only the contract and its own settings}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a driver sees plain values and no Kubernetes client}
            - {pkg: sigs.k8s.io/cluster-api, desc: a driver sets no conditions or finalizers}
            - {pkg: k8s.io/client-go, desc: a driver sees plain values and no Kubernetes client}
        # Its back end is a Kubernetes cluster.
        kubemark:
          files: ["**/internal/drivers/kubemark/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/api/
            - github.com/nodeyard/nodeyard/internal/driver$
            - github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow$
            - github.com/nodeyard/nodeyard/internal/tenantconfig$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: a driver knows only the contract and its own settings}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a driver reconciles nothing}
            - {pkg: sigs.k8s.io/cluster-api, desc: a driver sets no conditions or finalizers}
        accounts:
          files: ["**/internal/driver/account/**", "!$test"]
          list-mode: lax
          allow: [github.com/nodeyard/nodeyard/internal/driver$]
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: an account knows only the driver contract}
        controllers:
          files: ["**/internal/controller/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/api/
            - github.com/nodeyard/nodeyard/internal/driver/account$
            - github.com/nodeyard/nodeyard/internal/driver$
            - github.com/nodeyard/nodeyard/internal/controller/
            - github.com/nodeyard/nodeyard/internal/pool$
            - github.com/nodeyard/nodeyard/internal/pool/remote$
            - github.com/nodeyard/nodeyard/internal/tenantconfig$
            - github.com/nodeyard/nodeyard/internal/bootstrap$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: no controller names a back end or imports what runs it}
        planning:
          files: ["**/internal/pool/**", "!**/internal/controller/**", "!**/internal/pool/remote/**", "!$test"]
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: planning reads and writes no cluster}
            - {pkg: k8s.io/client-go, desc: planning reads and writes no cluster}
            - {pkg: github.com/nodeyard/nodeyard/internal/controller, desc: imports run from the controller to planning}
        manager:
          files: ["**/internal/manager/**", "**/internal/drivers/kubemark/hollow/**", "!$test"]
          deny:
            - {pkg: github.com/nodeyard/nodeyard/internal/cli, desc: imports run from the commands to the manager}
            - {pkg: github.com/nodeyard/nodeyard/internal/sandbox, desc: the manager must not know that it can be in a sandbox}
            - {pkg: github.com/nodeyard/nodeyard/internal/sandbox/sim, desc: the manager must not know of simulators}
        simulators:
          files: ["**/internal/sandbox/sim/**", "!$test"]
          list-mode: lax
          allow: [github.com/nodeyard/nodeyard/internal/sandbox/sim$]
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: a simulator shares no code or types with its driver}

  exclusions:
    warn-unused: true
    rules:
      - {linters: [errcheck], text: "`.*\\.Close` is not checked"}
      - {linters: [forbidigo], path-except: ^internal/controller/}
      - {linters: [forcetypeassert], path: _test\.go$}
