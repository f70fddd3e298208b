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
          msg: only a driver names the kinds of its back end

    # Imports run one way: cli, tools, manager, controllers and claims, lifecycle, driver contract.
    depguard:
      rules:
        api:
          files: ["**/api/infra/**", "**/api/pool/**", "!$test"]
          deny:
            - {pkg: github.com/nodeyard/nodeyard/internal, desc: the API is for other programs to import}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the API is for other programs to import}
        lifecycle:
          files: ["**/internal/lifecycle/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/api/
            - github.com/nodeyard/nodeyard/internal/driver$
            - github.com/nodeyard/nodeyard/internal/driver/executor$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: the lifecycle knows only the API and the driver contract}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the lifecycle is pure and is told all that it needs}
            - {pkg: k8s.io/client-go, desc: the lifecycle is pure and is told all that it needs}
            - {pkg: time, desc: the lifecycle is pure and is told all that it needs}
            - {pkg: net, desc: the lifecycle is pure and is told all that it needs}
            - {pkg: os, desc: the lifecycle is pure and is told all that it needs}
            - {pkg: math/rand, desc: the lifecycle is pure and is told all that it needs}
        # The contract, the accounts, the executor and the HTTP kit.
        contract:
          files: ["**/internal/driver/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/api/
            - github.com/nodeyard/nodeyard/internal/driver$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: these know only the API and the contract}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the contract has no Kubernetes client}
            - {pkg: k8s.io/client-go, desc: the contract has no Kubernetes client}
            - {pkg: sigs.k8s.io/cluster-api, desc: the contract has no conditions or finalizers}
        drivers:
          files: ["**/internal/drivers/**", "!**/internal/drivers/kubemark/**", "!**/internal/drivers/example/sim/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/api/
            - github.com/nodeyard/nodeyard/internal/bootstrap$
            - github.com/nodeyard/nodeyard/internal/driver$
            - github.com/nodeyard/nodeyard/internal/driver/httpkit$
            - github.com/nodeyard/nodeyard/internal/drivers/example/api$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: a driver knows only the contract and its own settings}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a driver sees plain values and no Kubernetes client}
            - {pkg: k8s.io/client-go, desc: a driver sees plain values and no Kubernetes client}
            - {pkg: sigs.k8s.io/cluster-api, desc: a driver sets no conditions or finalizers}
        # Its back end is a Kubernetes cluster, so it may use client-go.
        kubemark:
          files: ["**/internal/drivers/kubemark/**", "!**/internal/drivers/kubemark/hook/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/api/
            - github.com/nodeyard/nodeyard/internal/driver$
            - github.com/nodeyard/nodeyard/internal/driver/httpkit$
            - github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow$
            - github.com/nodeyard/nodeyard/internal/tenantconfig$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: a driver knows only the contract and its own settings}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a driver reconciles nothing}
            - {pkg: sigs.k8s.io/cluster-api, desc: a driver sets no conditions or finalizers}
        # The hook runs inside the machine controller.
        kubemark-hook:
          files: ["**/internal/drivers/kubemark/hook/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/api/
            - github.com/nodeyard/nodeyard/internal/controller/machine$
            - github.com/nodeyard/nodeyard/internal/driver$
            - github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow$
            - github.com/nodeyard/nodeyard/internal/lifecycle$
            - github.com/nodeyard/nodeyard/internal/tenantconfig$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: the hook knows only the machine controller and hollow nodes}
        controllers:
          files: ["**/internal/controller/**", "**/internal/claims/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/api/
            - github.com/nodeyard/nodeyard/internal/bootstrap$
            - github.com/nodeyard/nodeyard/internal/claims/
            - github.com/nodeyard/nodeyard/internal/controller/
            - github.com/nodeyard/nodeyard/internal/driver$
            - github.com/nodeyard/nodeyard/internal/driver/account$
            - github.com/nodeyard/nodeyard/internal/driver/executor$
            - github.com/nodeyard/nodeyard/internal/lifecycle$
            - github.com/nodeyard/nodeyard/internal/lifecycle/image$
            - github.com/nodeyard/nodeyard/internal/lifecycle/reuse$
            - github.com/nodeyard/nodeyard/internal/tenantconfig$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: no controller names a back end or imports what runs it}
        planning:
          files:
            - "**/internal/pool/**"
            - "!**/internal/pool/reconciler/**"
            - "!**/internal/pool/remote/**"
            - "!$test"
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: planning reads and writes no cluster}
            - {pkg: k8s.io/client-go, desc: planning reads and writes no cluster}
            - {pkg: github.com/nodeyard/nodeyard/internal/pool/reconciler, desc: imports run from the reconciler to planning}
            - {pkg: github.com/nodeyard/nodeyard/internal/pool/remote, desc: imports run from the reconciler to planning}
        # Everything that goes into the manager.
        manager:
          files:
            - "**/internal/bootstrap/**"
            - "**/internal/claims/**"
            - "**/internal/controller/**"
            - "**/internal/driver/**"
            - "**/internal/drivers/**"
            - "!**/internal/drivers/example/sim/**"
            - "**/internal/lifecycle/**"
            - "**/internal/manager/**"
            - "**/internal/pool/**"
            - "!$test"
          deny:
            - {pkg: github.com/nodeyard/nodeyard/internal/cli, desc: imports run from the commands to the manager}
            - {pkg: github.com/nodeyard/nodeyard/internal/sandbox, desc: the manager knows nothing of the sandbox or its simulators}
        simulators:
          files: ["**/internal/sandbox/sim/**", "**/internal/drivers/example/sim/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/nodeyard/nodeyard/internal/sandbox/sim$
          deny:
            - {pkg: github.com/nodeyard/nodeyard, desc: a simulator shares no code or types with its driver}

  exclusions:
    warn-unused: true
    rules:
      - {linters: [errcheck], text: "`.*\\.Close` is not checked"}
      - {linters: [forbidigo], path-except: "^internal/(claims|controller|driver|lifecycle|manager)/"}
      - {linters: [forcetypeassert], path: _test\.go$}
